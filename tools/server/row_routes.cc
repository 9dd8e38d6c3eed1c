// The routes that give an answer for each row, and /info.

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <utility>

#include "base/base64.h"
#include "base/check.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

// Answers are reshaped as text, since a tree of JSON would take ten times the memory. A pattern
// that has a whole name with its quotes cannot match inside a string, where quotes are escaped.
constexpr std::string_view kOutputsOpening = R"({"outputs":)";

Work Translated(ClientRequest request, Translation translation) {
  return [request = std::move(request), translation = std::move(translation)](
             ServedModel& model, const auto& reply) { model.Answer(request, translation, reply); };
}

void KeepOnlyOutputs(std::string& json, int64_t /*tokens*/) {
  json.resize(json.rfind(']') + 1);
  json.erase(0, kOutputsOpening.size());
}

// `numbers` has commas between them.
std::string FloatsInBase64(std::string_view numbers) {
  std::vector<float> values;
  const char* end = numbers.data() + numbers.size();
  for (const char* at = numbers.data(); at < end; at += at < end ? 1 : 0)
    at = std::from_chars(at, end, values.emplace_back()).ptr;
  return EncodeBase64(std::as_bytes(std::span(values)));
}

struct EmbeddingStyle {
  // Turns the answer of `embed` for a row into an item of OpenAI's list.
  std::string Translate(const std::string& answer, int64_t index) const {
    const size_t first = answer.find('[');
    const size_t last = answer.rfind(']');
    std::string numbers = answer.substr(first, last - first);
    std::erase_if(numbers, [](char c) { return c == '[' || c == ']'; });
    // JSON has no way to write NaN, and a client would take anything else for a result.
    if (numbers.find("null") != std::string::npos)
      throw HttpError(kInternalError, "the model gave NaN or infinity for this input");
    return fmt::format(R"({{"object":"embedding","index":{},"embedding":{}{})", index,
                       is_base64 ? '"' + FloatsInBase64(numbers) + '"' : '[' + numbers + ']',
                       answer.substr(last + 1));
  }

  void operator()(RowJob& job) const {
    constexpr int64_t kBytesOfItem = 80;
    job.bytes_of_answer = [style = *this, bytes_of = job.bytes_of_answer](const EncodedRow& row) {
      return kBytesOfItem + bytes_of(row) / (style.is_base64 ? 2 : 1);
    };
    job.answer_row = [style = *this, answer_row = job.answer_row,
                      index = int64_t{0}](int64_t sample) mutable {
      return style.Translate(answer_row(sample), index++);
    };
  }

  bool is_base64;
};

// Clients send ids of OpenAI's tokenizer, which would mean other words to this model.
void RefuseTokenIds(Parameters& parameters, const char* name, std::string_view remedy) {
  const Json& input = parameters.Find(name);
  const auto has_ids = [](const Json& item) {
    return item.is_number() || (item.is_array() && !item.empty() && item[0].is_number());
  };
  if (!input.is_array() || std::none_of(input.begin(), input.end(), has_ids)) return;
  throw HttpError(kBadRequest,
                  fmt::format("{}: expected texts, got token ids, which may be those of another "
                              "tokenizer; {}",
                              name, remedy),
                  name, "invalid_value");
}

// Turns an output of `rerank` into a result of Cohere's.
std::string WriteRerankResult(std::string_view output) {
  std::vector<std::string> members;
  for (const auto& [name, value] : MembersAsWritten(output)) {
    members.push_back(
        name == "text"
            ? fmt::format(R"("document":{{"text":{}}})", value)
            : fmt::format(R"("{}":{})", name == "score" ? "relevance_score" : name, value));
  }
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

Json DescribeColumns(const RowRunner& runner) {
  Json columns = Json::array();
  for (const InputColumn& column : runner.columns())
    columns.push_back(
        {{"name", column.name}, {"image", column.is_image}, {"optional", column.is_optional}});
  return columns;
}

}  // namespace

Work CommandRoute(Parameters& parameters, ClientRequest request) {
  request.PassOthers(parameters);
  return Translated(std::move(request), {});
}

Work EmbeddingsRoute(Parameters& parameters, ClientRequest request) {
  RefuseTokenIds(parameters, "input",
                 "with LangChain, use OpenAIEmbeddings(check_embedding_ctx_length=False)");
  const Json& texts = parameters.Texts("input");
  if (std::find(texts.begin(), texts.end(), "") != texts.end())
    parameters.Refuse("input", "no empty string");
  request.Set("input", texts, "input");
  const EmbeddingStyle style{parameters.Choice("encoding_format", {"float", "base64"}) == "base64"};
  parameters.Find("model");
  parameters.Find("user");
  request.PassOthers(parameters);
  return [request = std::move(request), style](ServedModel& model, const auto& reply) mutable {
    // OpenAI's clients expect the vector that a search compares, which mostly has unit length.
    if (request.BytesOf("layer") == 0 && !request.has_flags())
      request.Set("layer", model.model().VectorLayer(), "layer");
    const auto add_members = [&model](std::string& json, int64_t tokens) {
      json.replace(0, kOutputsOpening.size(), R"({"data":)");
      json.insert(json.size() - 1,
                  fmt::format(R"(,"object":"list","model":{0},)"
                              R"("usage":{{"prompt_tokens":{1},"total_tokens":{1}}})",
                              Quote(model.options().name), tokens));
    };
    model.Answer(request, {style, add_members}, reply);
  };
}

Work CohereRerankRoute(Parameters& parameters, ClientRequest request) {
  request.Set("query", parameters.Text("query"), "query");
  const Json& documents = parameters.Get("documents");
  if (!documents.is_array() || documents.empty())
    parameters.Refuse("documents", "a list that is not empty");
  CheckItemCount("documents", std::ssize(documents), kMaxRowsOfRequest);
  std::vector<std::string> texts;
  for (const Json& document : documents) {
    const Json& text = document.contains("text") ? document["text"] : document;
    if (!text.is_string())
      RefuseValue("documents", R"(strings, or objects with a "text")", document);
    texts.push_back(DumpJson(text));
  }
  request.SetJson("texts", fmt::format("[{}]", fmt::join(texts, ",")), "documents");
  // Jina gives them by default, and Cohere's clients do not mind.
  const bool gives_documents =
      parameters.Find("return_documents").is_null() || parameters.Flag("return_documents");
  request.Set("return_text", gives_documents, "return_documents");
  const auto top =
      static_cast<size_t>(parameters.Integer("top_n", 1, INT32_MAX).value_or(INT32_MAX));
  parameters.AllowOnly("rank_fields", {Json::array({"text"})});
  for (const char* name : {"max_chunks_per_doc", "max_tokens_per_doc"})
    parameters.AllowOnly(name, {});
  for (const char* name : {"model", "priority"}) parameters.Find(name);
  request.Set("input", nullptr, "input");
  request.PassOthers(parameters);
  return [request = std::move(request), top](ServedModel& model, const auto& reply) {
    const auto translate = [&model, top](std::string& json, int64_t tokens) {
      KeepOnlyOutputs(json, tokens);
      std::vector<std::string_view> outputs = ItemsAsWritten(json);
      outputs.resize(std::min(top, outputs.size()));
      std::string answer = fmt::format(R"({{"model":{},"usage":{{"total_tokens":{}}},"results":[)",
                                       Quote(model.options().name), tokens);
      for (const std::string_view output : outputs) answer += WriteRerankResult(output) + ',';
      answer.back() = ']';
      json = std::move(answer += '}');
    };
    model.Answer(request, {.of_answer = translate}, reply);
  };
}

Work EmbedRoute(Parameters& parameters, ClientRequest request) {
  if (parameters.Find("inputs").is_null()) return CommandRoute(parameters, std::move(request));
  RefuseTokenIds(parameters, "inputs", R"(give rows of numbers as "input")");
  parameters.Choice("truncation_direction", {"right"});
  if (!parameters.Find("prompt_name").is_null())
    request.Rename(parameters, "prompt_name", "prompt");
  request.Set("normalize", parameters.Find("normalize").is_null() || parameters.Flag("normalize"),
              "normalize");
  request.PassOthers(parameters);
  // TEI has a bare list for each text.
  const auto translate = [](std::string& json, int64_t tokens) {
    KeepOnlyOutputs(json, tokens);
    for (const char* name : {R"({"embedding":)", R"(,"truncated":true)"})
      boost::replace_all(json, name, "");
    std::erase(json, '}');
  };
  return Translated(std::move(request), {.of_answer = translate});
}

Work RerankRoute(Parameters& parameters, ClientRequest request) {
  parameters.Choice("truncation_direction", {"right"});
  request.PassOthers(parameters);
  return Translated(std::move(request), {.of_answer = KeepOnlyOutputs});
}

Work TokenizeRoute(Parameters& parameters, ClientRequest request) {
  parameters.AllowOnly("prompt_name", {});
  request.PassOthers(parameters);
  // TEI has a bare list for each text, and null for the place of a special token.
  const auto translate = [](std::string& json, int64_t tokens) {
    KeepOnlyOutputs(json, tokens);
    json.erase(json.size() - 2, 1);
    boost::replace_all(json, R"(},{"tokens":)", ",");
    boost::replace_first(json, R"({"tokens":)", "");
    boost::replace_all(json, R"("special":true})", R"("special":true,"start":null,"stop":null})");
  };
  return Translated(std::move(request), {.of_answer = translate});
}

void SendInfo(ServedModel& model, const std::shared_ptr<Reply>& reply) {
  Json routes = Json::object();
  // `columns` throws if the model cannot do the route's job.
  const auto offer = [&](const std::string& path, const std::function<Json()>& columns) {
    try {
      if (const Json found = columns(); !found.is_null()) routes[path] = {{"columns", found}};
    } catch (const Error&) {
      routes.erase(path);
    }
  };
  for (const auto& entry : model.options().commands) {
    offer('/' + entry.first, [&] {
      const std::optional<RowJob> job = model.Prepare(entry.second);
      return job ? DescribeColumns(*job->runner) : Json();
    });
  }
  if (routes.contains("/nearest"))
    routes["/nearest"]["flags"] = model.options().commands.at("nearest").flags;
  if (routes.contains("/embed")) routes["/v1/embeddings"] = routes["/embed"];
  if (routes.contains("/rerank")) routes["/v1/rerank"] = routes["/rerank"];
  const auto count_tokens = [&](const GenerateOptions& prompt) {
    model.texts().generator().CountPromptTokens(prompt);
    return Json::array();
  };
  for (const char* path : {"/generate", "/v1/completions"})
    offer(path, [&] { return count_tokens({}); });
  for (const char* path : {"/v1/chat/completions", "/v1/responses"})
    offer(path, [&] { return count_tokens({.prompt = "Hi", .chat = true}); });
  reply->Send({DumpJson<Json>({{"model_id", model.options().name}, {"routes", routes}})});
}

}  // namespace paddle_lite::server
