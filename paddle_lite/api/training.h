// Training. A "pass" in these names is an epoch, and a "step" is one optimizer update.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/api/job.h"
#include "paddle_lite/api/model.h"
#include "paddle_lite/types/inputs.h"
#include "paddle_lite/types/training.h"

namespace paddle_lite {

struct TrainOptions {
  // These override the config's, if set. The data are comma-separated lists of files.
  std::string train_data = {};
  std::string test_data = {};
  std::optional<int> num_passes = {};
  int batch_size = 0;

  // In place of files: whole data sets in memory, such as {{"text", texts}, {"category", labels}}.
  // They are encoded before the first step, and not needed afterwards.
  std::vector<Input> train_samples = {};
  std::vector<Input> test_samples = {};

  std::filesystem::path init_model = {};  // A model or weights-only file to fine-tune.
  std::optional<Model> start_from = {};   // Or a loaded model, which is copied.
  // If set, the folder for the model, checkpoints, metrics.jsonl, the learning curve and
  // TensorBoard's events.
  std::filesystem::path save_dir = {};
  bool resume = false;     // Resumes from the latest checkpoint in save_dir, if there is one.
  bool overwrite = false;  // Lets a new run replace the one in save_dir.

  // Set this if you pass your own batches to Trainer::Step: it is the number of steps in an epoch,
  // which schedules and early stopping need. Any training data is then used only to learn
  // vocabularies and column means.
  int64_t steps_in_pass = 0;

  // All are called on the thread that trains.
  std::function<void(const LoadReport&)> on_init_model = {};
  std::function<void(const TrainProgress&, const std::filesystem::path&)> on_resume = {};
  std::function<void(const TrainProgress&)> on_progress = {};  // About ten times a second.
  std::function<void(const TrainProgress&, const std::optional<Evaluation>&)> on_pass = {};
  // Polled between batches. Once it returns true, the run writes a checkpoint and stops.
  std::function<bool()> should_stop = {};

  // Divides each batch among the job's ranks. Only rank 0 writes to save_dir.
  const Job* job = nullptr;

  // Tests on this fold in place of the test data. Such a run takes no save_dir.
  Fold fold = {};

  // With a job: divides large embedding tables among the ranks. No rank then has the whole model,
  // so Snapshot and the result's model cannot be used; load the file in save_dir.
  bool divide_tables = false;

  // A column whose groups of rows are held out whole. It sets the config's validation_split, and a
  // validation_share of 0.2 if the config has none.
  std::string group = {};
};

struct TrainResult : TrainSummary {
  Model model;
};

class TrainingRun;

// A training run in which the caller writes the loop. Only one thread may use it at a time.
class Trainer {
 public:
  explicit Trainer(const Config& config, const TrainOptions& options = {},
                   const RunOptions& run = {});
  // Fine-tunes a copy of `model`, with its stored config and a new optimizer.
  explicit Trainer(const Model& model, const TrainOptions& options = {},
                   const RunOptions& run = {});
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  // Takes a step on the training data. Returns false, and takes none, once the run is over.
  bool Step();
  // Takes a step on the given samples, and returns their mean loss. If the samples are invalid, it
  // throws and the run is unchanged.
  double Step(const Inputs& samples);
  // True after the last epoch, or once early stopping or should_stop has ended the run.
  bool is_over() const;
  TrainProgress progress() const;

  // A copy of the current model, which later steps do not change.
  Model Snapshot() const;
  // Writes a checkpoint now, in addition to the periodic ones. It needs a save_dir.
  std::filesystem::path SaveCheckpoint();

  // Ends the run now: evaluates the model, saves it, and unlocks save_dir.
  TrainResult Finish();

 private:
  TrainingRun& run() const;

  std::unique_ptr<TrainingRun> run_;
};

// Both train to the end of the run, then evaluate the model and save it if there is a save_dir.
TrainResult Train(const Config& config, const TrainOptions& options = {},
                  const RunOptions& run = {});
TrainResult Train(const Model& model, const TrainOptions& options, const RunOptions& run = {});

}  // namespace paddle_lite
