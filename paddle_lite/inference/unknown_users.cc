#include "paddle_lite/inference/unknown_users.h"

#include <algorithm>
#include "paddle_lite/batching/batch_builder.h"

namespace paddle_lite {

UnknownUsers::UnknownUsers(const Graph& graph, const Plan& plan)
    : inputs_(NeededDataLayers(graph, plan)) {
  const auto has_names = [](const Node* node) {
    return node->config->data().has_category() || node->config->data().has_history();
  };
  if (!std::ranges::all_of(inputs_, has_names)) inputs_.clear();
}

int64_t UnknownUsers::Zero(const Batch& batch, std::span<float> vectors) const {
  int64_t count = 0;
  for (int64_t sample = 0; !inputs_.empty() && sample < batch.samples; ++sample) {
    const auto knows_some = [&](const Node* node) {
      const Column& column = batch.columns[node->column];
      const auto start_of = [&](int64_t i) {
        return column.ids.begin() + (node->type().sequence ? column.offsets[i] : i);
      };
      return std::any_of(start_of(sample), start_of(sample + 1),
                         [&](int32_t id) { return node->encoder->IsItem(id); });
    };
    if (std::ranges::any_of(inputs_, knows_some)) continue;
    const size_t width = vectors.size() / batch.samples;
    std::ranges::fill(vectors.subspan(sample * width, width), 0.0F);
    ++count;
  }
  return count;
}

}  // namespace paddle_lite
