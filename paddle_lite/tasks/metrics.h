#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/network/ranks.h"

namespace paddle_lite {

using MetricValues = std::vector<std::pair<std::string, double>>;

// The metrics, such as accuracy, that are computed from the inputs of one loss layer.
class Metrics {
 public:
  virtual ~Metrics() = default;

  // Adds a batch. Call it after the executor's forward pass on `batch`.
  virtual void Add(const Executor& executor, const Batch& batch) = 0;
  // Whether ranks may each add some of the batches, and then call SumOverRanks.
  virtual bool can_be_summed() const { return true; }
  virtual void SumOverRanks(const Ranks& ranks) = 0;
  // A metric that is undefined, for instance because nothing was added, is NaN.
  virtual MetricValues Results() = 0;
};

// `exclude` is null, or has rows of users with the items that a ranking leaves out for them.
std::unique_ptr<Metrics> MetricsFor(const Network& network, int loss, const DataFiles* exclude);

// Null unless the loss ranks items.
std::unique_ptr<Metrics> MakeRankingMetrics(const Network& network, int loss,
                                            const DataFiles* exclude);
// Null unless the loss's target is the future of a series.
std::unique_ptr<Metrics> MakeForecastMetrics(const Network& network, int loss);
// For a loss whose target is a `tags` layer.
std::unique_ptr<Metrics> MakeTagMetrics(const Network& network, int loss);
// The tags and the words that a tagger's batches need to keep, so that words past its max_length
// are scored too. Empty for other models.
KeptFields SentencesToScore(const Graph& graph);

// The rank, from 0, of the score at `position`. In a tie the lower index wins, as it does in a
// prediction.
int64_t RankAmong(std::span<const float> scores, int64_t position);

// The values of k for metrics such as accuracy@k: the config's metrics_at, or else those of
// `defaults` that are below `choices`.
std::vector<int> MetricCutoffs(const Graph& graph, std::vector<int> defaults, int64_t choices);

}  // namespace paddle_lite
