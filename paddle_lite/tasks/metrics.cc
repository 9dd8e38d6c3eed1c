#include "paddle_lite/tasks/metrics.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace paddle_lite {
int64_t RankAmong(std::span<const float> scores, int64_t position) {
  const float own = scores[position];
  if (std::isnan(own)) return INT64_MAX;
  return std::ranges::count_if(scores.first(position),
                               [own](float score) { return score >= own; }) +
         std::ranges::count_if(scores.subspan(position),
                               [own](float score) { return score > own; });
}

std::vector<int> MetricCutoffs(const Graph& graph, std::vector<int> defaults, int64_t choices) {
  const auto& configured = graph.config().proto().metrics_at();
  const std::set<int> sorted(configured.begin(), configured.end());
  if (!sorted.empty() && *sorted.begin() <= 0)
    graph.config().FailAt("metrics_at", "metrics_at should be above 0");
  if (!sorted.empty()) return {sorted.begin(), sorted.end()};
  std::erase_if(defaults, [choices](int k) { return k >= choices; });
  return defaults;
}

}  // namespace paddle_lite
