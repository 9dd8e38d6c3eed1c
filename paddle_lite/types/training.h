// What a training run is given and reports. A "pass" in these names is an epoch.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace paddle_lite {

struct Evaluation {
  int64_t samples = 0;
  double loss = 0;  // The mean over all the data.
  std::vector<std::pair<std::string, double>> metrics;
  std::string data = "test";  // The data set that was measured: "test", "validation" or "train".
};

// "test loss 0.3012  accuracy 0.8961"
std::string ToText(const Evaluation& evaluation);

struct TrainProgress {
  int pass = 0;  // The current epoch, from 1.
  int passes = 0;
  int64_t step = 0;     // The steps completed.
  int64_t steps = 0;    // The steps in the whole run; 0 if that is not known.
  int64_t samples = 0;  // The samples trained on so far.
  double loss = 0;      // The mean training loss of this epoch so far.
  double learning_rate = 0;
  // These three count from the first step, or from the first after a resume.
  double seconds = 0;
  double samples_per_second = 0;
  double seconds_left = 0;
};

// How a run has ended.
struct TrainSummary {
  // Measured on the test data, or else the validation split or the folds that stand in for it, or
  // else the training data. A fine-tune with too few rows to hold some out has only its loss.
  Evaluation evaluation = {};
  int pass = 0;      // The epoch whose weights the model has: with early stopping, the best.
  int64_t step = 0;  // The number of steps taken.
  // Whether should_stop ended the run. Its model is then neither evaluated nor saved.
  bool stopped = false;
  std::filesystem::path checkpoint = {};  // The final checkpoint, if one was written.

  // The rest comes from the config's `trials`, which only Train runs. If this names a column, the
  // evaluation is that of the trial on the latest rows by it.
  std::string later_rows_by = {};
  // For some columns: the evaluation on groups that training did not see.
  std::vector<std::pair<std::string, Evaluation>> unseen = {};

  // Lines for people to read: whether the model is better than a trivial guess and than the model
  // that it started from, on samples that it was not trained on.
  std::string verdict = {};
};

// Which tensors were loaded from an initial model, like the result of PyTorch's load_state_dict.
struct LoadReport {
  struct Growth {
    std::string name;
    int64_t rows_before = 0;
    int64_t rows = 0;
  };

  std::vector<std::string> loaded;
  std::vector<Growth> grown;        // Loaded tensors that got more rows for new words or labels.
  std::vector<std::string> left;    // Missing keys: parameters that the file lacks.
  std::vector<std::string> unused;  // Unexpected keys: tensors that the network lacks.
};

// One round of cross-validation, which tests on one part of the training data.
struct Fold {
  int index = 0;  // From 0.
  int count = 0;  // 0 means no cross-validation.
  // One of these may name a column that the folds follow, as the config's validation_split does.
  std::string time = {};
  std::string group = {};
};

class Communicator;

// This process's place among the ranks that train together. A Job is one.
class JobMembership {
 public:
  int rank() const { return rank_; }
  int ranks() const { return ranks_; }
  int machines() const { return machines_; }
  // This rank's index among those on the same machine, from 0.
  int local_rank() const { return local_rank_; }
  // How many cores this rank gets once they are divided among the ranks that share them.
  int cores() const { return cores_; }
  Communicator& communicator() const { return *communicator_; }

 protected:
  JobMembership() = default;

  Communicator* communicator_ = nullptr;
  int rank_ = 0;
  int ranks_ = 1;
  int machines_ = 0;
  int local_rank_ = 0;
  int cores_ = 1;
};

}  // namespace paddle_lite
