#pragma once

#include <set>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {

// What a run trains and measures on: the samples or files given, or else the config's files.
class TrainingData {
 public:
  // It views the options' samples.
  TrainingData(const ConfigFile& config, const TrainOptions& options, const RunOptions& run);
  // Fails if there are no files to train on.
  TrainingData(const ConfigFile& config, const std::string& train_data,
               const std::string& test_data, const RunOptions& run);

  const DataFiles& train() const { return train_; }
  const DataFiles& test() const { return test_; }
  bool has_train() const { return !train_.paths.empty() || !train_samples_.empty(); }
  bool has_test() const { return !test_.paths.empty() || !test_samples_.empty(); }
  void RequireTrain() const;
  // Early stopping chooses a model, so it gets data of its own even if there is test data.
  double held_out_share() const {
    return !has_test() || config_.proto().has_early_stopping() ? config_.proto().validation_share()
                                                               : 0;
  }

  // Encoders that have learned from the training data. What `initial` has learned is kept, since
  // its weights go by those ids and means; the `growing` layers may add ids after its own.
  Encoders Learn(const ModelFile* initial = nullptr,
                 const std::set<std::string>& growing = {}) const;

  std::unique_ptr<BatchSource> OpenTrain(const Graph& graph, const Plan& plan,
                                         const Split& split) const;
  std::unique_ptr<BatchSource> OpenTest(const Graph& graph, const Plan& plan) const;

 private:
  bool CanTeach() const;

  const ConfigFile& config_;
  DataFiles train_;
  DataFiles test_;
  std::span<const Input> train_samples_;
  std::span<const Input> test_samples_;
};

// For looking at a network. Without training data, it gives notice that sizes have stand-ins.
Encoders LearnIfPossible(const ConfigFile& config, const std::string& train_data,
                         const RunOptions& run);

}  // namespace paddle_lite
