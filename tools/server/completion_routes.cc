// The routes that generate text: /generate, /v1/completions and /v1/chat/completions.

#include <limits>
#include <utility>

#include "tools/server/completion_writer.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

constexpr int kMaxTopTokens = 20;
constexpr int kDefaultCompletionTokens = 16;  // As in OpenAI's API.

// Requests share a cached prefix only if they agree in all of these. OpenAI is replacing the first
// by the other two.
std::string ReadCacheKey(Parameters& parameters) {
  std::string key;
  for (const char* name : {"user", "prompt_cache_key", "safety_identifier"}) {
    const std::string part = DumpJson(parameters.Find(name));
    if (part.size() > kMaxCacheKeyBytes)
      parameters.Refuse(name, fmt::format("at most {} bytes", kMaxCacheKeyBytes));
    key += part;
    key += '\n';
  }
  return key;
}

// What is not given is left to the model's own settings.
void ReadSampling(Parameters& parameters, ClientRequest& request) {
  request.Rename(parameters, "n", "count");
  request.Rename(parameters, "temperature", "temperature");
  if (request.ValueOf("temperature") > 2) parameters.Refuse("temperature", "a number from 0 to 2");
  // OpenAI also takes a top_p of 0, which keeps one token, and a negative seed.
  const Json& top_p = parameters.Find("top_p");
  request.Set("top_p", top_p == 0 ? Json(std::numeric_limits<float>::min()) : top_p, "top_p");
  const Json& seed = parameters.Find("seed");
  request.Set("seed", seed.is_number_integer() ? Json(seed.get<uint64_t>()) : seed, "seed");
  request.Set("cache_key", ReadCacheKey(parameters), "user");

  parameters.AllowOnly("logit_bias", {Json::object()});
  parameters.Find("model");
}

CompletionStyle ReadStyle(Parameters& parameters, bool is_chat) {
  CompletionStyle style{.is_chat = is_chat, .streams = parameters.Flag("stream")};
  const Json& given = parameters.Find("stream_options");
  if (given.is_null()) return style;
  if (!style.streams || !given.is_object())
    parameters.Refuse("stream_options", "an object, and only if stream is true");
  const std::string written = DumpJson(given);
  Parameters stream_options(written);
  style.streams_usage = stream_options.Flag("include_usage");
  stream_options.AllowOnly("include_obfuscation", {false});
  stream_options.RefuseOthers();
  return style;
}

Work Complete(Parameters& parameters, bool is_chat, Prompts prompts) {
  CompletionStyle style = ReadStyle(parameters, is_chat);
  if (const Json top = prompts.shared.ValueOf("logprobs"); !top.is_null()) {
    style.has_log_probabilities = true;
    style.top_tokens = top.get<int>();
  }
  prompts.shared.Set("input", nullptr, "input");  // These routes take no rows.
  prompts.shared.PassOthers(parameters);
  const int choices =
      prompts.shared.ValueOf("count").get<int>() * static_cast<int>(prompts.values.size());
  return [style, choices, prompts = std::move(prompts)](ServedModel& model, const auto& reply) {
    const auto writer = std::make_shared<CompletionWriter>(style, model.options().name,
                                                           model.texts().generator(), reply);
    TextAnswer answer{reply, writer->BytesOfToken(),
                      std::bind_front(&CompletionWriter::Finish, writer)};
    if (style.streams) answer.on_piece = std::bind_front(&CompletionWriter::SendPiece, writer);
    if (model.texts().Add(prompts, std::move(answer)) && style.streams) writer->Start(choices);
  };
}

// The items of a list, or else the one value, each as JSON.
std::vector<std::string> SplitPrompts(Parameters& parameters, const char* name,
                                      const ClientRequest& request) {
  const Json& given = parameters.Find(name);
  const std::string written = parameters.AsWritten(name);
  if (!given.is_array()) return {written};
  if (given.empty()) RefuseValue(name, "a list that is not empty", given);
  CheckItemCount(name, std::ssize(given),
                 kMaxChoicesOfRequest / request.ValueOf("count").get<int>());
  const std::vector<std::string_view> items = ItemsAsWritten(written);
  return {items.begin(), items.end()};
}

}  // namespace

Work GenerateRoute(Parameters& parameters, ClientRequest request) {
  const char* name = parameters.NameOfInput();
  const Json& rows = parameters.Find(name);
  request.Set("input", nullptr, name);
  request.PassOthers(parameters);
  std::vector<std::string> values = SplitPrompts(parameters, name, request);
  for (std::string& row : values) {
    if (!rows.is_null()) row.insert(0, 1, '[') += ']';
  }
  // The answer is a tree of JSON at first.
  constexpr int64_t kBytesOfToken = 160;
  constexpr int64_t kBytesOfLogProbability = 512;
  const Json top = request.ValueOf("logprobs");
  const int64_t bytes_of_token =
      kBytesOfToken + (top.is_null() ? 0 : (top.get<int>() + 2) * kBytesOfLogProbability);
  return [bytes_of_token, prompts = Prompts{std::move(request), "input", std::move(values)}](
             ServedModel& model, const auto& reply) {
    const auto finish = [&model, reply, bytes_of_token](const std::vector<Generation>& results) {
      int64_t tokens = 0;
      for (const Generation& result : results) tokens += result.tokens;
      RequireMemory(tokens * bytes_of_token);
      reply->Send({model.texts().generator().AnswerOf(results)});
    };
    model.texts().Add(prompts, {reply, bytes_of_token, finish});
  };
}

Work CompletionsRoute(Parameters& parameters, ClientRequest request) {
  ReadSampling(parameters, request);
  const Json& max_tokens = parameters.Find("max_tokens");
  request.Set("max_length", max_tokens.is_null() ? Json(kDefaultCompletionTokens) : max_tokens,
              "max_tokens");
  request.Set("include_prompt", parameters.Flag("echo"), "echo");
  if (const auto top = parameters.Integer("logprobs", 0, kMaxTopTokens)) {
    request.Set("logprobs", *top, "logprobs");
    // Together they ask for the log-probabilities of the prompt's tokens, which are not computed.
    parameters.AllowOnly("echo", {false});
  }
  parameters.AllowOnly("best_of", {request.ValueOf("count")});
  parameters.AllowOnly("suffix", {""});
  parameters.Texts("prompt");
  std::vector<std::string> texts = SplitPrompts(parameters, "prompt", request);
  return Complete(parameters, /*is_chat=*/false, {std::move(request), "prompt", std::move(texts)});
}

Work ChatRoute(Parameters& parameters, ClientRequest request) {
  ReadSampling(parameters, request);
  parameters.Get("messages");
  std::string messages = parameters.AsWritten("messages");
  request.Rename(parameters, "max_tokens", "max_length");
  if (!parameters.Find("max_completion_tokens").is_null())  // The newer name wins.
    request.Rename(parameters, "max_completion_tokens", "max_length");
  request.Set("include_prompt", false, "echo");
  const int64_t top = parameters.Integer("top_logprobs", 0, kMaxTopTokens).value_or(0);
  if (parameters.Flag("logprobs")) {
    request.Set("logprobs", top, "top_logprobs");
  } else if (top > 0) {
    parameters.Refuse("top_logprobs", "it only if logprobs is true");
  }

  parameters.AllowOnly("tools", {Json::array()});
  parameters.AllowOnly("functions", {Json::array()});
  parameters.AllowOnly("tool_choice", {"none", "auto"});
  parameters.AllowOnly("function_call", {"none", "auto"});
  parameters.AllowOnly("response_format", {Json{{"type", "text"}}});
  parameters.AllowOnly("modalities", {Json::array({"text"})});
  parameters.AllowOnly("service_tier", {"auto", "default"});
  parameters.AllowOnly("store", {false});
  // Neither of these could change an answer.
  parameters.Find("metadata");
  parameters.Find("parallel_tool_calls");
  return Complete(parameters, /*is_chat=*/true,
                  {std::move(request), "messages", {std::move(messages)}});
}

}  // namespace paddle_lite::server
