#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/network/ranks.h"
#include "paddle_lite/tasks/report/report.h"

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

// For a task that is judged by the texts that its model writes.
struct WritingOptions {
  std::function<SharedModel()> get_model = {};  // Without it, nothing is written.
  int max_length = 0;                           // With 0, it follows the expected text.
  int64_t max_rows = INT64_MAX;                 // Of more rows, it takes a sample.
  std::function<bool()> should_stop = {};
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

  // The rest is for a verdict or a report, and is called in this order after Results.

  // Gives every rank the records of all.
  void GatherRecords(const Ranks& ranks);
  // Has the model write its answers, and returns their metrics.
  virtual MetricValues Write(const WritingOptions& /*options*/) { return {}; }
  // What it wrote for each sample.
  virtual std::span<const std::string> written() const { return {}; }
  virtual std::optional<Judgement> Judge() const { return std::nullopt; }
  // `rivals_texts` is empty, or is what another model wrote for the same samples.
  virtual void AddToReport(Report& /*report*/,
                           std::span<const std::string> /*rivals_texts*/) const {}

 protected:
  using Record = std::vector<double>;

  // Where to note what Judge needs of the next sample. It is null for most samples of a large data
  // set, and for the same ones with any model.
  Record* NextRecord();
  const std::vector<Record>& records() const { return records_.items(); }
  // A judgement with no parts yet, which are to be one for each record.
  Judgement NewJudgement(const std::string& metric, SampleScores::Form form, std::string guess,
                         const std::string& setting = "") const;
  // For records of a text's negative log-likelihood and its number of tokens.
  Judgement JudgePerplexity(int64_t vocabulary_size) const;

 private:
  static constexpr int64_t kMaxRecords = 20'000;

  Reservoir<Record> records_{kMaxRecords};
  double samples_offered_ = 0;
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
