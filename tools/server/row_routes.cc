// The routes that give an answer for each row, and /info.

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cmath>
#include <iterator>
#include <numeric>

#include "base/check.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

// The most that the names and numbers take in one item of an answer, such as a neighbour.
constexpr int64_t kBytesOfItem = 80;

struct RerankedText {
  float logit = 0;
  size_t index = 0;
  std::string_view truncated_member;
};

std::string Base64(std::span<const float> values) {
  namespace iterators = boost::archive::iterators;
  using Digits = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  const char* bytes = reinterpret_cast<const char*>(values.data());
  std::string text(Digits(bytes), Digits(bytes + values.size_bytes()));
  return text.append((4 - text.size() % 4) % 4, '=');
}

// JSON has no way to write NaN, and a client would take anything else for a result.
std::span<const float> RequireFinite(std::span<const float> values) {
  if (std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) return values;
  throw HttpError(kInternalError, "the model gave NaN or infinity for this input");
}

std::vector<std::string> EachAsText(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& item : list) texts.push_back(ToText(item));
  return texts;
}

// Starts a request whose answer is an object. Its member `list` has the rows' answers, and
// `other_members` gives any that follow, each after a comma.
void AnswerEachRow(ServedModel& model, RowRequest request, std::string_view list,
                   std::function<std::string(int64_t sample, size_t row)> answer,
                   std::function<std::string(int64_t tokens)> other_members = {}) {
  constexpr int64_t kRoomForMembers = 512;
  const auto json = std::make_shared<std::string>(fmt::format(R"({{"{}":[)", list));
  // A string that grows by doubling would take up to three times its size for a moment.
  request.on_start = [json](int64_t bytes) { json->reserve(bytes + kRoomForMembers); };
  request.on_row = [json, answer = std::move(answer), row = size_t{0}](int64_t sample) mutable {
    if (row > 0) *json += ',';
    *json += answer(sample, row++);
  };
  request.finish = [json, other_members = std::move(other_members)](int64_t tokens) {
    *json += fmt::format("]{}}}", other_members ? other_members(tokens) : "");
    return std::move(*json);
  };
  model.rows().Add(std::move(request));
}

// One row may stand in place of a list of them.
std::vector<std::string> ReadInputRows(Parameters& parameters) {
  const Json& inputs = parameters.Get("inputs");
  if (!inputs.is_array()) return {ToText(inputs)};
  return EachAsText(parameters.List("inputs", kMaxRowsOfRequest));
}

std::optional<bool> ReadTruncate(Parameters& parameters) {
  if (parameters.Find("truncate").is_null()) return std::nullopt;
  return parameters.Flag("truncate");
}

// The last member of the answer for a sample whose text was cut, and otherwise nothing.
std::string_view TruncatedMember(const Predictor& predictor, int64_t sample) {
  return predictor.outputs()[0].IsTruncated(sample) ? R"(,"truncated":true)" : "";
}

Json DescribeColumns(const Predictor& predictor) {
  Json columns = Json::array();
  for (const auto& [name, is_image, is_optional, is_sequence] : predictor.columns())
    columns.push_back({{"name", name}, {"image", is_image}, {"optional", is_optional}});
  return columns;
}

}  // namespace

Work EmbeddingsRoute(Parameters& parameters) {
  const std::vector<std::string> texts = parameters.Texts("input", kMaxRowsOfRequest);
  if (std::ranges::count(texts, "") > 0) parameters.Refuse("input", "no empty string");
  const bool is_base64 = parameters.Choice("encoding_format", {"float", "base64"}) == "base64";
  const std::optional<int64_t> dimensions = parameters.Integer("dimensions", 1, INT32_MAX);
  parameters.Find("model");
  parameters.Find("user");
  return [rows = EachAsText(texts), is_base64, dimensions, truncate = ReadTruncate(parameters)](
             ServedModel& model, const auto& reply) {
    Predictor& embedder = model.embedder();
    int64_t width = 1;
    for (const int64_t size : embedder.outputs()[0].shape) width *= size;
    if (dimensions.value_or(width) != width) {
      throw HttpError(
          kBadRequest,
          fmt::format("dimensions: the model's embeddings have {}, not {}", width, *dimensions),
          "dimensions", "unsupported_parameter");
    }
    RowRequest request{reply, &embedder, rows, truncate};
    request.bytes_of_answer = [is_base64](const EncodedRow& row) {
      return kBytesOfItem + row.json_bytes / (is_base64 ? 2 : 1);
    };
    AnswerEachRow(
        model, std::move(request), "data",
        [&embedder, is_base64](int64_t sample, size_t row) {
          const auto values = RequireFinite(embedder.outputs()[0].FloatsOf(sample));
          return fmt::format(R"({{"object":"embedding","index":{},"embedding":{}{}}})", row,
                             is_base64 ? fmt::format("\"{}\"", Base64(values))
                                       : fmt::format("[{}]", fmt::join(values, ",")),
                             TruncatedMember(embedder, sample));
        },
        [&model](int64_t tokens) {
          return fmt::format(R"(,"object":"list","model":{0},)"
                             R"("usage":{{"prompt_tokens":{1},"total_tokens":{1}}})",
                             ToText(model.name()), tokens);
        });
  };
}

Work PredictRoute(Parameters& parameters) {
  return [rows = ReadInputRows(parameters), truncate = ReadTruncate(parameters)](
             ServedModel& model, const auto& reply) {
    Predictor& predictor = model.predictor();
    const auto answer = [&predictor](int64_t sample, size_t) { return predictor.JsonOf(sample); };
    RowRequest request{reply, &predictor, rows, truncate};
    request.bytes_of_answer = &EncodedRow::json_bytes;
    AnswerEachRow(model, std::move(request), "outputs", answer);
  };
}

Work NearestRoute(Parameters& parameters) {
  const auto k = static_cast<int>(parameters.Integer("k", 1, kMaxNeighbors).value_or(10));
  const std::vector<std::string> exclude = parameters.Find("exclude").empty()
                                               ? std::vector<std::string>()
                                               : parameters.Texts("exclude", kMaxNeighbors);
  return [rows = ReadInputRows(parameters), k, exclude, truncate = ReadTruncate(parameters)](
             ServedModel& model, const auto& reply) {
    const auto answer = [&model, k, exclude](int64_t sample, size_t /*row*/) {
      const auto query = RequireFinite(model.query_embedder().outputs()[0].FloatsOf(sample));
      std::vector<std::string> best;
      for (const Match& match :
           model.searcher().SearchVectors(query, {.k = k, .exclude = exclude, .ef = model.ef()})) {
        best.push_back(fmt::format(R"({{"name":{},"index":{},"score":{}}})", ToText(match.name),
                                   match.index, RequireFinite({&match.score, 1})[0]));
      }
      return fmt::format(R"({{"nearest":[{}]{}}})", fmt::join(best, ","),
                         TruncatedMember(model.query_embedder(), sample));
    };
    RowRequest request{reply, &model.query_embedder(), rows, truncate};
    const std::vector<int64_t>& names = model.longest_names();
    const int64_t count = std::min<int64_t>(k, std::ssize(names));
    int64_t bytes = std::reduce(names.begin(), names.begin() + count, (count + 1) * kBytesOfItem);
    // The request keeps the names to leave out, so each row pays for its share of them.
    for (const std::string& name : exclude) bytes += std::ssize(name) / std::ssize(rows);
    request.bytes_of_answer = [bytes](const EncodedRow&) { return bytes; };
    AnswerEachRow(model, std::move(request), "outputs", answer);
  };
}

Work RerankRoute(Parameters& parameters) {
  const std::string query = parameters.Text("query");
  const std::vector<std::string> texts = parameters.Texts("texts", kMaxRowsOfRequest);
  const bool gives_logits = parameters.Flag("raw_scores");
  const bool gives_texts = parameters.Flag("return_text");
  const std::optional<bool> truncate = ReadTruncate(parameters);
  parameters.Choice("truncation_direction", {"right"});
  // Each row has the query again, which could make a small request huge.
  if (std::ssize(query) * std::ssize(texts) > kMaxValuesOfRequest) {
    throw HttpError(kContentTooLarge, fmt::format("the query's bytes times the number of texts may "
                                                  "be at most {}",
                                                  kMaxValuesOfRequest));
  }
  return [=](ServedModel& model, const auto& reply) {
    Predictor& reranker = model.reranker();
    const std::vector<InputColumn> columns = reranker.columns();
    RowRequest request{.reply = reply, .predictor = &reranker, .truncate = truncate};
    for (const std::string& text : texts)
      request.rows.push_back(ToText({{columns[0].name, query}, {columns[1].name, text}}));
    // The request keeps a copy of the texts, and the answer is put together from pieces.
    int64_t bytes = 0;
    for (const std::string& text : texts)
      bytes += std::ssize(text) + (gives_texts ? 3 * std::ssize(ToText(text)) : 0);
    request.bytes_of_answer = [each = bytes / std::ssize(texts)](const EncodedRow&) {
      return each + 3 * kBytesOfItem;
    };
    const auto logits = std::make_shared<std::vector<RerankedText>>();
    request.on_row = [logits, &reranker](int64_t sample) {
      logits->push_back({RequireFinite(reranker.outputs()[0].FloatsOf(sample))[0], logits->size(),
                         TruncatedMember(reranker, sample)});
    };
    request.finish = [=](int64_t /*tokens*/) {
      std::ranges::stable_sort(*logits, std::greater(), &RerankedText::logit);
      std::vector<std::string> ranks;
      for (const auto& [logit, index, truncated_member] : *logits) {
        ranks.push_back(fmt::format(R"({{"index":{},"score":{}{}{}}})", index,
                                    gives_logits ? logit : 1 / (1 + std::exp(-logit)),
                                    gives_texts ? R"(,"text":)" + ToText(texts[index]) : "",
                                    truncated_member));
      }
      return fmt::format("[{}]", fmt::join(ranks, ","));
    };
    model.rows().Add(std::move(request));
  };
}

Work TokenizeRoute(Parameters& parameters) {
  const std::vector<std::string> texts = parameters.Texts("inputs", kMaxRowsOfRequest);
  const bool adds_special_tokens = parameters.Flag("add_special_tokens", true);
  parameters.AllowOnly("prompt_name", {});
  return [=](ServedModel& model, const auto& reply) {
    std::vector<std::vector<TextToken>> lists;
    int64_t count = 0;
    int64_t bytes = 0;
    int64_t answer_bytes = 0;
    for (const std::string& text : texts) {
      bytes += std::ssize(text);
      CheckTextBytes(model.limits(), bytes);
      count += std::ssize(lists.emplace_back(model.model().Tokenize(text, adds_special_tokens)));
      CheckTokenCount(model.limits(), count);
      answer_bytes += std::ssize(ToText(text)) + (std::ssize(lists.back()) + 1) * kBytesOfItem;
    }
    if (!reply->memory.Claim(model.memory(), answer_bytes)) return;
    std::string json;
    json.reserve(answer_bytes);
    for (size_t i = 0; i < texts.size(); ++i) {
      json += i == 0 ? "[[" : "],[";
      for (const auto& [id, spelling, is_special, begin, end] : lists[i]) {
        fmt::format_to(
            std::back_inserter(json),
            R"({}{{"id":{},"text":{},"special":{},"start":{},"stop":{}}})",
            json.back() == '[' ? "" : ",", id,
            ToText(is_special ? spelling : std::string_view(texts[i]).substr(begin, end - begin)),
            is_special, is_special ? "null" : std::to_string(begin),
            is_special ? "null" : std::to_string(end));
      }
    }
    json += "]]";
    reply->Send({std::move(json)});
  };
}

Work InfoRoute(Parameters& /*parameters*/) {
  return [](ServedModel& model, const auto& reply) {
    Json routes = Json::object();
    // Each of these throws if the model cannot do the route's job.
    const auto offer = [&](const char* path, const std::function<Json()>& columns) {
      try {
        routes[path] = {{"columns", columns()}};
      } catch (const Error&) {
        routes.erase(path);
      }
    };
    const auto count_tokens = [&](const GenerateOptions& prompt) {
      model.texts().generator().CountPromptTokens(prompt);
      return Json::array();
    };
    offer("/predict", [&] { return DescribeColumns(model.predictor()); });
    offer("/v1/embeddings", [&] { return DescribeColumns(model.embedder()); });
    offer("/nearest", [&] { return DescribeColumns(model.query_embedder()); });
    offer("/rerank", [&] { return DescribeColumns(model.reranker()); });
    offer("/v1/completions", [&] { return count_tokens({}); });
    offer("/v1/chat/completions", [&] { return count_tokens({.prompt = "Hi", .chat = true}); });
    reply->Send({ToText({{"model_id", model.name()}, {"routes", routes}})});
  };
}

}  // namespace paddle_lite::server
