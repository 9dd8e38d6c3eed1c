#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/network/ranks.h"

namespace paddle_lite {

using MetricValues = std::vector<std::pair<std::string, double>>;

// It is called after the forward pass on each batch.
using BatchObserver = std::function<void(const Executor&, const Batch&)>;

// What a metric needs of the data, without which it is undefined. These are words for messages.
struct DataNeed {
  std::string_view wanted;  // "it needs both classes"
  std::string_view found;   // "the data has only one class"
  std::string_view remedy;  // "give it samples of both"
};

struct MetricTraits {
  bool is_lower_better = false;
  const DataNeed* need = nullptr;  // It depends only on the targets, and not on the model.
};

// The metrics, such as accuracy, that are computed from the inputs of one loss layer. The base
// class has none.
class Metrics {
 public:
  virtual ~Metrics() = default;

  // Adds a batch. Call it after the executor's forward pass on `batch`.
  virtual void Add(const Executor& /*executor*/, const Batch& /*batch*/) {}
  // Whether ranks may each add some of the batches, and then call SumOverRanks.
  virtual bool can_be_summed() const { return true; }
  virtual void SumOverRanks(const Ranks& /*ranks*/) {}
  // A metric that is undefined, for instance because nothing was added, is NaN.
  virtual MetricValues Results() { return {}; }
};

// The base of metrics that compare a loss's scores (logits or estimates) with its second input, the
// target.
class TargetMetrics : public Metrics {
 public:
  TargetMetrics(const Network& network, int loss)
      : network_(network),
        loss_(loss),
        target_(network.graph.node(network.graph.node(loss).inputs[1])) {}

  void Add(const Executor& executor, const Batch& batch) override {
    executor.Fetch(network_.graph.node(loss_).inputs[1], targets_);
    // The network was fed a placeholder for each kUnknownClass.
    if (target_.config->data().has_label() && target_.is_data())
      targets_.ids = batch.columns[target_.column].ids;
    AddValues(ScoresOf(executor), targets_);
  }

 protected:
  virtual void AddValues(std::span<const float> outputs, const Column& targets) = 0;

  std::vector<float> ScoresOf(const Executor& executor) const {
    return network_.backend.Download(executor.Scores(loss_));
  }
  const Node& target() const { return target_; }

 private:
  Network network_;
  int loss_;
  const Node& target_;
  Column targets_;
};

// The rank, from 0, of the score at `position`. In a tie the lower index wins, as it does in a
// prediction.
inline int64_t RankAmong(std::span<const float> scores, int64_t position) {
  const float own = scores[position];
  if (std::isnan(own)) return INT64_MAX;
  return std::ranges::count_if(scores.first(position),
                               [own](float score) { return score >= own; }) +
         std::ranges::count_if(scores.subspan(position),
                               [own](float score) { return score > own; });
}

// The values of k for metrics such as accuracy@k: the config's metrics_at, or else those of
// `defaults` that are below `choices`.
inline std::vector<int> MetricCutoffs(const Graph& graph, std::vector<int> defaults,
                                      int64_t choices) {
  const auto& configured = graph.config().proto().metrics_at();
  const std::set<int> sorted(configured.begin(), configured.end());
  if (!sorted.empty() && *sorted.begin() <= 0)
    graph.config().FailAt("metrics_at", "metrics_at should be above 0");
  if (!sorted.empty()) return {sorted.begin(), sorted.end()};
  std::erase_if(defaults, [choices](int k) { return k >= choices; });
  return defaults;
}

}  // namespace paddle_lite
