#include "paddle_lite/search/comparison.h"

#include <cmath>
#include <functional>
#include <numeric>

#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/model/prompts.h"

namespace paddle_lite {

Comparison ChooseComparison(const Graph& graph, Towers towers,
                            const std::optional<SearchPrompts>& prompts) {
  Comparison comparison{prompts.value_or(PromptsOf(graph))};
  if (FindPublishedLayer(graph, kEmbeddingLayer) == towers.candidate)
    comparison.measure = graph.config().proto().model().source(0).search().measure();
  return comparison;
}

// The differences are summed, since a distance from dot products would cancel for near vectors.
void ScoreByDistance(PublishedSearch::Measure measure, std::span<const float> query,
                     std::span<const float> candidates, std::span<float> scores) {
  for (size_t row = 0; row < scores.size(); ++row) {
    const auto sum_of = [&](const auto& term) {
      return std::transform_reduce(query.begin(), query.end(), &candidates[row * query.size()],
                                   0.0F, std::plus(), term);
    };
    const float distance =
        measure == PublishedSearch::MANHATTAN
            ? sum_of([](float a, float b) { return std::abs(a - b); })
            : std::sqrt(sum_of([](float a, float b) { return (a - b) * (a - b); }));
    scores[row] = 0 - distance;  // Negating would give equal vectors a score of -0.
  }
}

}  // namespace paddle_lite
