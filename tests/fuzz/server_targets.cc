// A client's bytes, through the HTTP parser and a route, to the model.
#include <cstdlib>
#include <map>

#include "tests/fuzz/target.h"
#include "tools/server/access.h"
#include "tools/server/request_parser.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

constexpr const char* kSampleHead =
    "POST /predict?a HTTP/1.1\r\nHost: [::1]:80\r\nOrigin: http://[::1]:80\r\n"
    "Authorization: Bearer key\r\nExpect: 100-continue\r\n";

// The bytes come a few at a time, as they may from a socket.
void FuzzHttp(std::string_view bytes) {
  constexpr size_t kPieceBytes = 7;
  RequestParser parser(/*max_body_bytes=*/4096);
  std::string input;
  bool has_head = false;
  for (size_t at = 0; at < bytes.size(); at += kPieceBytes) {
    input += bytes.substr(at, kPieceBytes);
    has_head = has_head || parser.ParseHead(input);
    if (has_head && parser.ParseBody(input)) break;
  }
  if (!has_head) return;
  CheckHost(parser.head(), {"example"});
  CheckOrigin(parser.head(), {"example"});
  CheckApiKey(parser.head(), "key");
  Parameters(parser.TakeBody()).RefuseOthers();
}

std::vector<std::string> HttpSeeds() {
  return {kSampleHead + std::string("Content-Length: 2\r\n\r\n{}"),
          kSampleHead +
              std::string("Transfer-Encoding: chunked\r\n\r\n2;a=b\r\n{}\r\n0\r\nA: b\r\n\r\n"),
          "GET / HTTP/1.0\r\n\r\n"};
}

// Aborts on an answer that is not JSON, or on a fault that is the server's own.
class CheckedReply : public Reply {
 public:
  void Send(Response response) override { SendEvent({std::move(response.body)}); }
  void SendEvent(Event event) override {
    if (event.data != "[DONE]" && !Json::accept(event.data)) std::abort();
  }
  void Refuse(const HttpError& error) override {
    if (error.status() == kInternalError) std::abort();
  }
};

struct TinyServer {
  explicit TinyServer(const std::string& folder)
      : options{.limits = {.tokens = 100},
                .model = {.load =
                              Request("load")
                                  .SetFromFlag("model",
                                               PADDLE_LITE_SOURCE_DIR "/tests/published/" + folder)
                                  .Set("threads", "1"),
                          .threads = 1,
                          .commands = ServedCommands({})}},
        model(options, memory, metrics) {
    memory.SetTotal(int64_t{1} << 30);
  }

  ServerOptions options;
  MemoryBudget memory;
  Metrics metrics;
  ServedModel model;
};

struct RouteCase {
  Work (*read)(Parameters&, ClientRequest);
  const char* command;
  const char* model;
  const char* body;
};

const std::vector<RouteCase> kRouteCases = {
    {EmbeddingsRoute, "embed", "tiny/bert_sentences",
     R"({"input": ["the cat", "a"], "encoding_format": "base64", "dimensions": 2})"},
    {CommandRoute, "predict", "tiny/bert",
     R"({"inputs": ["cat", {"text": ["a", 1], "text_pair": "dog"}]})"},
    {CommandRoute, "predict", "tiny/vit",
     R"({"inputs": "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg=="})"},
    {TokenizeRoute, "tokenize", "tiny/roberta",
     R"({"inputs": ["caf\u00e9 </s>"], "add_special_tokens": true})"},
    {RerankRoute, "rerank", "tiny/bert", R"({"query": "a", "texts": ["b"], "truncate": false})"},
    {CohereRerankRoute, "rerank", "tiny/bert",
     R"({"query": "a", "documents": ["b", {"text": "c"}], "top_n": 1, "return_documents": true})"},
    {EmbedRoute, "embed", "tiny/bert_sentences",
     R"({"inputs": ["cat"], "normalize": false, "truncate": true, "prompt_name": "query"})"},
    {CompletionsRoute, "generate", "tiny_decoders/qwen2",
     R"({"prompt": [[3, 4], [5]], "max_tokens": 2, "logit_bias": {"3": 5}, "regex": "a+b"})"},
    {ChatRoute, "generate", "tiny_decoders/qwen2",
     R"({"messages": [{"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}},
                      {"role": "function", "name": "f", "content": "a"}], "max_tokens": 2,
         "response_format": {"type": "json_schema", "json_schema": {"schema": {"enum": [true]}}},
         "chat_template_kwargs": {"a": [1]}, "reasoning_effort": "none"})"},
    {ChatRoute, "generate", "tiny_decoders/qwen2",
     R"({"messages": [{"role": "user", "content": "a"}], "max_tokens": 2, "stream": true,
         "tools": [{"type": "function", "function": {"name": "f", "parameters": {}}}],
         "tool_choice": {"type": "allowed_tools", "allowed_tools": {"tools": [{"name": "f"}]}}})"},
    {ResponsesRoute, "generate", "tiny_decoders/qwen2",
     R"({"input": "a", "instructions": "b", "max_output_tokens": 3, "stream": true,
         "text": {"format": {"type": "text"}}, "reasoning": {"effort": "low"}, "metadata": {}})"},
    {ResponsesRoute, "generate", "tiny_decoders/qwen2",
     R"({"input": [{"role": "user", "content": [{"type": "input_text", "text": "a"}]},
                   {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "b"}]},
                   {"type": "function_call", "call_id": "1", "name": "f", "arguments": "{}"},
                   {"type": "function_call_output", "call_id": "1", "output": "c"}],
         "tools": [{"type": "function", "name": "f"}], "tool_choice": "none",
         "max_output_tokens": 2})"},
    {CommandRoute, "nearest", "tiny/bert", R"({"inputs": "a", "k": 2})"},
    {GenerateRoute, "generate", "tiny_decoders/qwen2",
     R"({"input": ["a", {"messages": [{"role": "user", "content": "a"}]}], "max_length": 2, "logprobs": 1})"},
    {CompletionsRoute, "generate", "tiny_decoders/qwen2",
     R"({"prompt": ["a", ""], "max_tokens": 2, "logprobs": 1, "stop": "b", "top_p": 0.5, "seed": -1,
         "repetition_penalty": 1.5, "temperature": 0.5})"},
    {ChatRoute, "generate", "tiny_decoders/qwen2",
     R"({"messages": [{"role": "user", "content": "a"}], "max_tokens": 2, "n": 2, "stream": true,
         "stream_options": {"include_usage": true}, "logprobs": true, "top_logprobs": 2})"}};

// The first byte chooses a route and a model, and the others are the body.
void FuzzRoutes(std::string_view bytes) {
  static std::map<std::string, TinyServer> servers;
  if (bytes.empty()) return;
  const RouteCase& route = kRouteCases[static_cast<unsigned char>(bytes[0]) % kRouteCases.size()];
  Parameters parameters(bytes.substr(1));
  ServedModel& model = servers.try_emplace(route.model, route.model).first->second.model;
  const Work work =
      route.read(parameters, ClientRequest(model.options().commands.at(route.command)));
  parameters.RefuseOthers();
  work(model, std::make_shared<CheckedReply>());
  while (!model.rows().is_idle()) model.rows().RunBatch();
  while (!model.texts().is_idle()) model.texts().Step();
}

std::vector<std::string> RouteSeeds() {
  std::vector<std::string> seeds;
  seeds.reserve(kRouteCases.size());
  for (const RouteCase& route : kRouteCases)
    seeds.push_back(static_cast<char>(seeds.size()) + std::string(route.body));
  return seeds;
}

FUZZ_TARGET(http, FuzzHttp, HttpSeeds);
FUZZ_TARGET(routes, FuzzRoutes, RouteSeeds);

}  // namespace
}  // namespace paddle_lite::server
