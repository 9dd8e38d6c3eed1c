// The routes that give an answer for each row, and /info.

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cmath>

#include "math/check.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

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

// Starts a request whose answer is a list of the rows' answers, within some other text.
void AnswerEachRow(ServedModel& model, RowRequest request,
                   std::function<std::string(int64_t sample, size_t row)> answer,
                   std::function<std::string(const std::string& list, int64_t tokens)> wrap) {
  const auto answers = std::make_shared<std::vector<std::string>>();
  request.on_row = [answers, answer = std::move(answer)](int64_t sample) {
    answers->push_back(answer(sample, answers->size()));
  };
  request.finish = [answers, wrap = std::move(wrap)](int64_t tokens) {
    return wrap(fmt::format("[{}]", fmt::join(*answers, ",")), tokens);
  };
  model.rows().Add(std::move(request));
}

std::string WrapOutputs(const std::string& list, int64_t /*tokens*/) {
  return fmt::format(R"({{"outputs":{}}})", list);
}

// One row may stand in place of a list of them.
std::vector<std::string> ReadInputRows(Parameters& parameters) {
  const Json& inputs = parameters.Get("inputs");
  if (!inputs.is_array()) return {ToText(inputs)};
  return EachAsText(parameters.List("inputs", kMaxRowsOfRequest));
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
  return [rows = EachAsText(texts), is_base64, dimensions](ServedModel& model, const auto& reply) {
    Predictor& embedder = model.embedder();
    int64_t width = 1;
    for (const int64_t size : embedder.outputs()[0].shape) width *= size;
    if (dimensions.value_or(width) != width) {
      throw HttpError(
          kBadRequest,
          fmt::format("dimensions: the model's embeddings have {}, not {}", width, *dimensions),
          "dimensions", "unsupported_parameter");
    }
    AnswerEachRow(
        model, {reply, &embedder, rows},
        [&embedder, is_base64](int64_t sample, size_t row) {
          const auto values = RequireFinite(embedder.outputs()[0].FloatsOf(sample));
          return fmt::format(R"({{"object":"embedding","index":{},"embedding":{}}})", row,
                             is_base64 ? fmt::format("\"{}\"", Base64(values))
                                       : fmt::format("[{}]", fmt::join(values, ",")));
        },
        [&model](const std::string& list, int64_t tokens) {
          return fmt::format(R"({{"object":"list","model":{0},"data":{1},)"
                             R"("usage":{{"prompt_tokens":{2},"total_tokens":{2}}}}})",
                             ToText(model.name()), list, tokens);
        });
  };
}

Work PredictRoute(Parameters& parameters) {
  return [rows = ReadInputRows(parameters)](ServedModel& model, const auto& reply) {
    Predictor& predictor = model.predictor();
    const auto answer = [&predictor](int64_t sample, size_t) { return predictor.JsonOf(sample); };
    AnswerEachRow(model, {reply, &predictor, rows}, answer, WrapOutputs);
  };
}

Work NearestRoute(Parameters& parameters) {
  const auto k = static_cast<int>(parameters.Integer("k", 1, kMaxNeighbors).value_or(10));
  const std::vector<std::string> exclude = parameters.Find("exclude").empty()
                                               ? std::vector<std::string>()
                                               : parameters.Texts("exclude", kMaxNeighbors);
  return [rows = ReadInputRows(parameters), k, exclude](ServedModel& model, const auto& reply) {
    const auto answer = [&model, k, exclude](int64_t sample, size_t /*row*/) {
      const auto query = RequireFinite(model.query_embedder().outputs()[0].FloatsOf(sample));
      std::vector<std::string> best;
      for (const Match& match :
           model.searcher().SearchVectors(query, {.k = k, .exclude = exclude, .ef = model.ef()})) {
        best.push_back(fmt::format(R"({{"name":{},"index":{},"score":{}}})", ToText(match.name),
                                   match.index, RequireFinite({&match.score, 1})[0]));
      }
      return fmt::format(R"({{"nearest":[{}]}})", fmt::join(best, ","));
    };
    AnswerEachRow(model, {reply, &model.query_embedder(), rows}, answer, WrapOutputs);
  };
}

Work RerankRoute(Parameters& parameters) {
  const std::string query = parameters.Text("query");
  const std::vector<std::string> texts = parameters.Texts("texts", kMaxRowsOfRequest);
  const bool gives_logits = parameters.Flag("raw_scores");
  const bool gives_texts = parameters.Flag("return_text");
  const bool may_truncate = parameters.Flag("truncate", true);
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
    RowRequest request{.reply = reply, .predictor = &reranker, .may_truncate = may_truncate};
    for (const std::string& text : texts)
      request.rows.push_back(ToText({{columns[0].name, query}, {columns[1].name, text}}));
    const auto logits = std::make_shared<std::vector<std::pair<float, size_t>>>();
    request.on_row = [logits, &reranker](int64_t sample) {
      logits->emplace_back(RequireFinite(reranker.outputs()[0].FloatsOf(sample))[0],
                           logits->size());
    };
    request.finish = [=](int64_t /*tokens*/) {
      std::ranges::stable_sort(*logits, std::greater(), &std::pair<float, size_t>::first);
      std::vector<std::string> ranks;
      for (const auto& [logit, index] : *logits) {
        ranks.push_back(fmt::format(R"({{"index":{},"score":{}{}}})", index,
                                    gives_logits ? logit : 1 / (1 + std::exp(-logit)),
                                    gives_texts ? R"(,"text":)" + ToText(texts[index]) : ""));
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
    Json lists = Json::array();
    int64_t count = 0;
    int64_t bytes = 0;
    for (const std::string& text : texts) {
      bytes += std::ssize(text);
      CheckTextBytes(model.limits(), bytes);
      const std::vector<TextToken> tokens = model.model().Tokenize(text, adds_special_tokens);
      count += std::ssize(tokens);
      CheckTokenCount(model.limits(), count);
      Json& list = lists.emplace_back(Json::array());
      for (const auto& [id, spelling, is_special, begin, end] : tokens) {
        list.push_back(
            {{"id", id},
             {"text", is_special ? std::string(spelling) : text.substr(begin, end - begin)},
             {"special", is_special},
             {"start", is_special ? Json() : Json(begin)},
             {"stop", is_special ? Json() : Json(end)}});
      }
    }
    reply->Send({ToText(lists)});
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
