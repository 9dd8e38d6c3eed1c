#pragma once

#include <map>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/tasks/metrics.h"
#include "paddle_lite/training/frozen_features.h"
#include "paddle_lite/training/loss_meter.h"
#include "paddle_lite/training/ranks/divided_tables.h"

namespace paddle_lite {

using MetricTraitsByName = std::map<std::string, MetricTraits>;

// An evaluation, with what a verdict is made from if the first loss's task has a main metric.
struct Assessment {
  Evaluation evaluation;
  std::optional<Judgement> judgement = {};
  int64_t judged_samples = 0;  // How many texts were written, if that is what it judges.
};

// Computes a network's loss and metrics over a whole data set.
class Evaluator {
 public:
  // Several ranks take the batches in turn, and all get the result. `tables` is needed if the
  // weights are divided.
  explicit Evaluator(const Network& network, FrozenFeatures* frozen_features = nullptr,
                     const Ranks& ranks = Ranks(), DividedTables* tables = nullptr);

  const Plan& plan() const { return executor_.plan(); }

  // Of "loss", and of each metric.
  MetricTraitsByName Traits() const;
  // A notice for each reason why the loss or a metric has no value. `data_name` names the files.
  std::vector<std::string> DescribeUndefined(const Evaluation& evaluation,
                                             const std::string& data_name) const;

  Evaluation Run(BatchSource& source, int batch_size, const BatchObserver& observer = {});
  // Takes the result of the last run, and adds the metrics of any texts that the model has to
  // write.
  Assessment Assess(Evaluation evaluation, const WritingOptions& writing);
  // Those of the first loss in the last run.
  std::shared_ptr<const Metrics> last_metrics() const { return last_metrics_; }
  // From now on, Test ranks items without those that these files give for each sample's user.
  void Exclude(DataFiles files) {
    if (!files.empty()) exclude_ = std::move(files);
  }
  // Runs on files once, and gives notice of undefined metrics.
  Evaluation Test(const DataFiles& files, int batch_size, KeptFields kept = {},
                  const BatchObserver& observer = {});

 private:
  using AllMetrics = std::vector<std::unique_ptr<Metrics>>;

  void Forward(const Batch& batch, int64_t step);
  // Like ForEachBatch, but `body` gets only this rank's turns.
  int64_t ForOwnBatches(BatchSource& source, int batch_size,
                        const std::function<void(const Batch&, int64_t)>& body);
  AllMetrics NewMetrics() const;

  Network network_;
  Ranks ranks_;
  DividedTables* tables_;
  LossMeter loss_meter_;
  FrozenFeatures* frozen_features_;  // If null, frozen layers run on every batch.
  Executor executor_;
  std::optional<DataFiles> exclude_;
  std::shared_ptr<Metrics> last_metrics_;
  bool was_last_run_shared_ = false;  // Whether each rank took only some of its batches.
};

}  // namespace paddle_lite
