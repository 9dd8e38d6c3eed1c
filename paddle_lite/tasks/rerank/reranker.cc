#include "paddle_lite/tasks/rerank/reranker.h"
#include <algorithm>
#include <functional>

namespace paddle_lite {
namespace {

void RequireReranker(bool holds, std::string_view name) {
  Require(holds, "{} is no reranker, which reads two texts and gives one score", name);
}

int ScoreLayerOf(const Graph& graph, std::string_view name) {
  RequireReranker(!graph.outputs().empty(), name);
  const ArgumentType& type = graph.node(graph.outputs()[0]).type();
  RequireReranker(!type.sequence && !type.ids && type.width() == 1, name);
  return graph.outputs()[0];
}

}  // namespace

void SortByLogit(std::vector<RankedText>& texts) {
  std::ranges::stable_sort(texts, std::greater(), [](const RankedText& text) {
    return std::isnan(text.logit) ? -INFINITY : text.logit;
  });
}

Reranker::Reranker(const SharedModel& cross_encoder, std::string_view name)
    : RowPredictor(cross_encoder, {{ScoreLayerOf(cross_encoder->graph, name)}}) {
  RequireReranker(columns().size() == 2, name);
}

std::vector<RankedText> Reranker::Rank(std::string_view query,
                                       std::span<const std::string_view> texts) {
  if (texts.empty()) return {};
  const std::vector<std::string_view> queries(texts.size(), query);
  Predict({{columns()[0].name, queries}, {columns()[1].name, texts}});
  std::vector<RankedText> ranked(texts.size());
  for (int64_t i = 0; i < std::ssize(texts); ++i) ranked[i] = ResultOf(i, i);
  SortByLogit(ranked);
  return ranked;
}

RankedText Reranker::ResultOf(int64_t sample, size_t index) const {
  return {index, VectorOf(sample)[0], std::ranges::binary_search(truncated(), sample)};
}

}  // namespace paddle_lite
