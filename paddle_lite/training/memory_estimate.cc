#include "paddle_lite/training/memory_estimate.h"

#include <algorithm>

#include "base/usable_memory.h"
#include "paddle_lite/network/arena.h"
#include "paddle_lite/training/optimizer.h"

namespace paddle_lite {
namespace {

int64_t FloatBytes(const GraphParameter& parameter) {
  return ElementCount(parameter.declared->shape) * SizeOf(DType::kFloat32);
}

// The sizes are in bytes. They are doubles so that no size in a config can overflow them.
struct MemoryEstimate {
  explicit MemoryEstimate(const Graph& graph) {
    const auto& published = graph.config().published_tensors();
    for (const GraphParameter& parameter : graph.parameters()) {
      const auto stored = published.find(parameter.name);
      const bool keeps_format = !parameter.trainable && stored != published.end();
      weights += keeps_format ? stored->second.bytes() : FloatBytes(parameter);
    }
  }

  void Add(const Graph& graph, const Plan& plan, int64_t batch_size) {
    for (const int parameter : plan.dense) training += FloatBytes(graph.parameters()[parameter]);
    std::vector<LiveRange> live_ranges;
    for (size_t index = 0; index < plan.matrices.size(); ++index) {
      const PlannedMatrix& matrix = plan.matrices[index];
      // The lengths of sequences in the data are not known here, so each counts as one step.
      const int64_t length =
          matrix.steps_from == kNoNode ? 0 : graph.node(matrix.steps_from).spec.fixed_length;
      const int64_t rows = batch_size * std::max<int64_t>(length, 1);
      const double bytes = static_cast<double>(matrix.Rows(rows)) *
                           static_cast<double>(matrix.Cols(rows)) * SizeOf(matrix.buffer.dtype);
      if (bytes > kMaxElements) {
        batch += bytes;
      } else {
        live_ranges.push_back(
            plan.LiveRangeOf(index, static_cast<int64_t>(bytes), plan.recomputation.has_value()));
      }
    }
    batch += PackArena(live_ranges);
  }

  void RequireToFit(const Graph& graph, int64_t batch_size) const {
    const auto usable = static_cast<double>(UsableMemory());
    if (weights + training + batch <= usable) return;
    std::string largest;
    if (const auto found = std::ranges::max_element(graph.parameters(), {}, FloatBytes);
        weights + training > batch) {
      largest = fmt::format("; the largest parameter is \"{}\" of shape {}", found->name,
                            ToString(found->declared->shape));
    }
    Fail(
        "{}: out of memory: the network needs {} ({} for weights, {} for training them, {} for a "
        "batch of {}), and this process may use {}{}",
        graph.config().origin().string(), FormatBytes(weights + training + batch),
        FormatBytes(weights), FormatBytes(training), FormatBytes(batch), batch_size,
        FormatBytes(usable), largest);
  }

  double weights = 0;
  double training = 0;  // Gradients, the optimizer's state and copies of the weights.
  double batch = 0;
};

}  // namespace

void RequireMemoryToTrain(const Graph& graph, int64_t batch_size, int ranks,
                          const TableSlices& slices) {
  MemoryEstimate need(graph);
  const Plan plan(graph, {.targets = graph.losses(), .training = true, .backward = true});
  need.Add(graph, plan, batch_size);
  need.Add(graph, Plan(graph, {graph.losses()}), batch_size);
  const UpdateRule rule = ReadOptimizer(graph.config()).rule;
  const double states = (rule.keeps_mean() ? 1 : 0) + (rule.keeps_square() ? 1 : 0);
  const double copies = (graph.config().proto().has_early_stopping() ? 1 : 0) +
                        (graph.config().proto().has_weight_average() ? 2 : 0);
  for (const int parameter : plan.trained) {
    const auto whole = static_cast<double>(FloatBytes(graph.parameters()[parameter]));
    const double held = slices.contains(parameter) ? whole / ranks : whole;
    need.weights -= whole - held;
    need.training += copies * held +
                     states * (graph.parameters()[parameter].only_looked_up ? held : whole / ranks);
  }
  need.RequireToFit(graph, batch_size);
}

void RequireMemoryToRun(const Graph& graph, const Goal& goal, int64_t batch_size) {
  MemoryEstimate need(graph);
  need.Add(graph, Plan(graph, goal), batch_size);
  need.RequireToFit(graph, batch_size);
}

}  // namespace paddle_lite
