#pragma once

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/split_parts.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/training/settings.h"
#include "proto/requests/common.pb.h"

namespace paddle_lite {

// A run's training and test data: the samples or files in its settings, or else the config's files.
class TrainingData {
 public:
  // The config and the samples are not copied, and must outlive this object.
  explicit TrainingData(const RunSettings& settings);
  // Fails if there are no files to train on.
  TrainingData(const ConfigFile& config, DataFiles train);

  const DataFiles& train() const { return train_; }
  const DataFiles& test() const { return test_; }
  bool has_train() const { return !train_.empty() || !train_samples_.empty(); }
  bool has_test() const { return !test_.empty() || !test_samples_.empty() || fold_.count > 0; }
  void RequireTrain() const;
  // The fraction of the training data that is held out for validation. Early stopping selects a
  // model, and calibration changes it, so they get a validation split even if there is test data.
  double held_out_share() const {
    const TrainerConfig& config = config_->proto();
    return !has_test() || config.has_early_stopping() || config.calibrate() == TrainerConfig::ALWAYS
               ? config.validation_share()
               : 0;
  }

  // Whether the split has just min_validation_rows, which are enough for calibration alone, and for
  // a score on a teacher's labels.
  bool holds_out_least() const {
    const TrainerConfig& config = config_->proto();
    return config.min_validation_rows() > 0 && (has_test() || train_.supplied) &&
           !config.has_early_stopping();
  }

  // A resumed run needs the split and the order that it had. Call these before anything is read.
  void KeepFirstSamplingRules() { has_first_rules_ = true; }
  void set_config(const ConfigFile& config) { config_ = &config; }
  // Whether the share is held out, which takes enough distinct rows. Call it after OpenTrain.
  bool has_validation() const { return has_validation_; }

  // Whether the rows could be split, but are too few for the config's min_validation_rows.
  bool has_too_few_to_spare() const { return has_too_few_to_spare_; }

  // Fits the encoders (vocabularies, column means) to the training data. What `initial` has learned
  // is kept, since its weights depend on those ids and means; some layers add new ids after the
  // old ones, which the run's `passes` then train.
  Encoders Learn(const ModelFile* initial = nullptr, int passes = 0) const;

  // The sources that are opened after this use these, as DataRequest's fields of the same names.
  void ShareWork(Backend& backend, Communicator* ranks) {
    backend_ = &backend;
    ranks_ = ranks;
  }
  std::unique_ptr<BatchSource> OpenTrain(const Graph& graph, const Plan& plan, Part part) const;
  std::unique_ptr<BatchSource> OpenTest(const Graph& graph, const Plan& plan) const;

 private:
  bool CanGrowVocabularies() const;
  Split SplitFor(Part part, const Encoders& encoders) const;
  bool SetAsideValidation(const Encoders& encoders) const;
  bool SetAside(const SplitBy& by, const Holdout& holdout, const Encoders& encoders) const;

  const ConfigFile* config_;
  DataFiles train_;
  DataFiles test_;
  std::span<const Input> train_samples_;
  std::span<const Input> test_samples_;
  Fold fold_;
  Backend* backend_ = nullptr;
  Communicator* ranks_ = nullptr;
  bool has_first_rules_ = false;
  // These are found when they are first needed.
  mutable bool is_divided_ = false;
  mutable bool has_validation_ = false;
  mutable bool has_too_few_to_spare_ = false;
  mutable std::vector<Part> parts_;
};

// Fits the encoders for inspecting a network. Without training data it returns none, and gives
// notice that vocabulary sizes are placeholders.
Encoders FitEncodersIfPossible(const ConfigFile& config, const schema::Data& train_data,
                               const RunOptions& run);

}  // namespace paddle_lite
