// Training.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/api/inputs.h"
#include "paddle_lite/api/job.h"
#include "paddle_lite/api/model.h"

namespace paddle_lite {

struct TrainProgress {
  int pass = 0;  // From 1.
  int passes = 0;
  int64_t step = 0;     // How many are done.
  int64_t steps = 0;    // 0 if the host gives the batches and has not said how many.
  int64_t samples = 0;  // In all the steps done.
  double loss = 0;      // The mean over this pass so far.
  double learning_rate = 0;
  // These three count from the first step, or from the first after a resume.
  double seconds = 0;
  double samples_per_second = 0;
  double seconds_left = 0;
};

// Which tensors an initial model gave.
struct LoadReport {
  struct Growth {
    std::string name;
    int64_t rows_before = 0;
    int64_t rows = 0;
  };

  std::vector<std::string> loaded;
  std::vector<Growth> grown;        // Those of them that got rows for new words or labels.
  std::vector<std::string> left;    // Parameters that the file lacks.
  std::vector<std::string> unused;  // Tensors that the network lacks.
};

struct TrainOptions {
  // These replace the config's, if set. Files are joined by commas.
  std::string train_data = {};
  std::string test_data = {};
  std::optional<int> num_passes = {};
  int batch_size = 0;

  // In place of files: whole data sets in memory, such as {{"text", texts}, {"category", labels}}.
  // They are encoded before the first step, and not needed afterwards.
  std::vector<Input> train_samples = {};
  std::vector<Input> test_samples = {};

  std::filesystem::path init_model = {};  // A model, or bare weights, to start from.
  std::optional<Model> start_from = {};   // Or one that is loaded already. It is copied.
  // If set, gets the model, checkpoints, metrics.jsonl, the learning curve and TensorBoard's
  // events.
  std::filesystem::path save_dir = {};
  bool resume = false;     // Goes on from the latest checkpoint in save_dir, if there is one.
  bool overwrite = false;  // Lets a new run replace the one in save_dir.

  // Says that the host gives the batches, and how many make a pass. Schedules and early stopping
  // need that. Training data then only serves to learn vocabularies and means from.
  int64_t steps_in_pass = 0;

  // All are called on the thread that trains.
  std::function<void(const LoadReport&)> on_init_model = {};
  std::function<void(const TrainProgress&, const std::filesystem::path&)> on_resume = {};
  std::function<void(const TrainProgress&)> on_progress = {};  // About ten times a second.
  std::function<void(const TrainProgress&, const std::optional<Evaluation>&)> on_pass = {};
  // Asked between batches. Once it says yes, the run writes a checkpoint and stops.
  std::function<bool()> should_stop = {};

  // Shares each batch among the job's ranks. Only rank 0 writes to save_dir.
  const Job* job = nullptr;
};

struct TrainResult {
  Model model;
  // On the test data, or else the validation share, or else the training data.
  Evaluation evaluation;
  int pass = 0;      // The one whose weights the model has: with early stopping, the best.
  int64_t step = 0;  // How many were taken.
  // Whether should_stop ended the run. Its model is then neither evaluated nor saved.
  bool stopped = false;
  std::filesystem::path checkpoint;  // Of where the run ended, if one was written.
};

class TrainingRun;

// A run that its host takes forward step by step. One thread uses it at a time.
class Trainer {
 public:
  explicit Trainer(const Config& config, const TrainOptions& options = {},
                   const RunOptions& run = {});
  // Goes on from a copy of `model`, with the config that it holds and a new optimizer.
  explicit Trainer(const Model& model, const TrainOptions& options = {},
                   const RunOptions& run = {});
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  // Takes a step on the training data. Returns false, without one, when the run is over.
  bool Step();
  // Takes a step on the host's samples, and returns their mean loss. If they are refused, nothing
  // has changed.
  double Step(const Inputs& samples);
  // After the last pass, or when early stopping or should_stop has said so.
  bool is_over() const;
  TrainProgress progress() const;

  // A copy of the model as it is now, which further steps leave alone.
  Model Snapshot() const;
  // Besides those that the config asks for. It needs a save_dir.
  std::filesystem::path SaveCheckpoint();

  // Ends the run where it stands: evaluates the model, saves it, and gives up save_dir.
  TrainResult Finish();

 private:
  TrainingRun& run() const;

  std::unique_ptr<TrainingRun> run_;
};

// Each takes all the steps of a run, and finishes it.
TrainResult Train(const Config& config, const TrainOptions& options = {},
                  const RunOptions& run = {});
TrainResult Train(const Model& model, const TrainOptions& options, const RunOptions& run = {});

}  // namespace paddle_lite
