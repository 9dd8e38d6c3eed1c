#include "paddle_lite/batching/unknown_classes.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/data/tag_scheme.h"

namespace paddle_lite {

std::optional<KnownClasses> SeparateUnknownClasses(const Graph& graph, const Batch& batch) {
  std::optional<KnownClasses> result;
  std::vector<int64_t> known;
  for (const int input : graph.inputs()) {
    const Node& node = graph.node(input);
    const std::vector<int32_t>& ids = batch.columns[node.column].ids;
    if (!node.config->data().has_label() || std::ranges::count(ids, kUnknownClass) == 0) continue;
    if (!result) {
      result = KnownClasses{batch, {}};
      known.resize(batch.samples);
      std::iota(known.begin(), known.end(), 0);
    }
    std::ranges::replace(result->all_with_placeholders.columns[node.column].ids, kUnknownClass, 0);
    std::erase_if(known, [&](int64_t sample) { return ids[sample] == kUnknownClass; });
  }
  if (result) GatherSamples(graph, batch, known, result->known_samples);
  return result;
}

std::optional<Batch> IgnoreUnknownTags(const Graph& graph, const Batch& batch) {
  const auto is_unknown = [](int32_t id) { return id == kUnknownTag || id == kUnknownInsideTag; };
  std::optional<Batch> result;
  for (const int input : graph.inputs()) {
    const Node& node = graph.node(input);
    if (!node.config->data().has_tags() ||
        std::ranges::none_of(batch.columns[node.column].ids, is_unknown))
      continue;
    if (!result) result = batch;
    std::ranges::replace_if(result->columns[node.column].ids, is_unknown, kIgnoredId);
  }
  return result;
}

}  // namespace paddle_lite
