#pragma once

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/metrics.h"
#include "paddle_lite/training/frozen_features.h"
#include "paddle_lite/training/loss_meter.h"
#include "paddle_lite/training/ranks/divided_tables.h"

namespace paddle_lite {

// Computes a network's loss and metrics over a whole data set.
class Evaluator {
 public:
  // Several ranks take the batches in turn, and all get the result. `tables` is needed if the
  // weights are divided.
  explicit Evaluator(const Network& network, FrozenFeatures* frozen_features = nullptr,
                     const Ranks& ranks = Ranks(), DividedTables* tables = nullptr);

  const Plan& plan() const { return executor_.plan(); }

  // The names that early stopping can use: "loss", and then the metrics.
  std::vector<std::string> MetricNames() const;

  // `observer` is called after the forward pass on each batch.
  using Observer = std::function<void(const Executor&, const Batch&)>;
  Evaluation Run(BatchSource& source, int batch_size, const Observer& observer = {});
  // From now on, Test ranks items without those that these files give for each sample's user.
  void Exclude(DataFiles files) { exclude_ = std::move(files); }
  // Runs on files once, and gives notice of undefined metrics.
  Evaluation Test(const DataFiles& files, int batch_size, KeptFields kept = {},
                  const Observer& observer = {});

 private:
  using AllMetrics = std::vector<std::unique_ptr<Metrics>>;

  void Forward(const Batch& batch, int64_t step);
  // Like ForEachBatch, but `body` gets only this rank's turns.
  int64_t ForOwnBatches(BatchSource& source, int batch_size,
                        const std::function<void(const Batch&, int64_t)>& body);
  AllMetrics NewMetrics() const;
  MetricValues Results(const AllMetrics& metrics) const;

  Network network_;
  Ranks ranks_;
  DividedTables* tables_;
  LossMeter loss_meter_;
  FrozenFeatures* frozen_features_;  // If null, frozen layers run on every batch.
  Executor executor_;
  std::optional<DataFiles> exclude_;
};

// `data` is a comma-separated list of files, or empty for the config's test_data.
DataFiles ChooseTestFiles(const Model& model, const std::string& data);

}  // namespace paddle_lite
