#pragma once

#include "paddle_lite/data/batch_source.h"
#include "paddle_lite/files/model_file.h"
#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {

// The files that a run trains and measures on: those given, or else the config's.
class TrainingData {
 public:
  // Fails if there are none to train on.
  TrainingData(const ConfigFile& config, const std::string& train_data,
               const std::string& test_data, const RunOptions& run);

  const DataFiles& train() const { return train_; }
  const DataFiles& test() const { return test_; }
  // Early stopping chooses a model, so it gets data of its own even if there is test data.
  double held_out_share() const {
    return test_.paths.empty() || config_.proto().has_early_stopping()
               ? config_.proto().validation_share()
               : 0;
  }

  // Encoders that have learned from the training files. What `initial` has learned is kept as it
  // is, since its weights go by those ids and means.
  Encoders Learn(const ModelFile* initial = nullptr) const;

 private:
  const ConfigFile& config_;
  DataFiles train_;
  DataFiles test_;
};

// For looking at a network. Without training data, it gives notice that sizes have stand-ins.
Encoders LearnIfPossible(const ConfigFile& config, const std::string& train_data,
                         const RunOptions& run);

}  // namespace paddle_lite
