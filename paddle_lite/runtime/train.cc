#include <algorithm>

#include "math/philox.h"
#include "paddle_lite/data/batch_source.h"
#include "paddle_lite/files/atomic_file.h"
#include "paddle_lite/files/model_file.h"
#include "paddle_lite/files/text.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/runtime/model_state.h"
#include "paddle_lite/runtime/training_data.h"
#include "paddle_lite/training/early_stopper.h"
#include "paddle_lite/training/evaluator.h"
#include "paddle_lite/training/learner.h"
#include "paddle_lite/training/schedule.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/stopwatch.h"

namespace paddle_lite {
namespace {

constexpr double kSecondsBetweenReports = 0.1;
// Asking a GPU for the loss makes the host wait, so that is done only every so many steps.
constexpr int64_t kGpuStepsBetweenChecks = 64;

std::string MetricsLine(const TrainProgress& progress,
                        const std::optional<Evaluation>& evaluation) {
  std::string line =
      fmt::format(R"({{"pass":{},"step":{},"learning_rate":{},"train_loss":{})", progress.pass,
                  progress.step, JsonNumber(progress.learning_rate), JsonNumber(progress.loss));
  if (evaluation) {
    line += ",\"loss\":" + JsonNumber(evaluation->loss);
    for (const auto& [name, value] : evaluation->metrics) {
      line += "," + JsonString(name) + ":" + JsonNumber(value);
    }
  }
  return line + "}\n";
}

class TrainingRun {
 public:
  TrainingRun(const ConfigFile& config, const TrainOptions& options, const RunOptions& run)
      : config_(config),
        options_(options),
        batch_size_(BatchSize(config, options.batch_size)),
        data_(config, options.train_data, options.test_data, run),
        initial_(options.init_model.empty() ? nullptr
                                            : std::make_unique<ModelFile>(options.init_model)),
        state_(std::make_shared<ModelState>(config, run, data_.Learn(initial_.get()))),
        learner_(state_->network()),
        evaluator_(state_->network()),
        stopper_(state_->network(), evaluator_.MeasureNames()),
        recent_batches_(run.use_gpu ? kGpuStepsBetweenChecks : 1) {}

  TrainResult Run() {
    progress_.passes = options_.num_passes.value_or(config_.proto().num_passes());
    Require(progress_.passes >= 0, "num_passes should be at least 0, got {}", progress_.passes);
    OpenSources();
    InitializeWeights();
    PrepareSaveDir();

    const int64_t steps_in_pass = DivideRoundingUp(train_->samples(), batch_size_);
    progress_.steps = steps_in_pass * progress_.passes;
    const Schedule schedule(config_, steps_in_pass, progress_.steps);
    clock_ = Stopwatch();
    std::optional<Evaluation> evaluation;
    std::string metrics;
    while (progress_.pass < progress_.passes && !stopper_.has_stopped()) {
      ++progress_.pass;
      RunPass(schedule);
      if (validation_ || test_) evaluation = Evaluate(validation_ ? validation_ : test_);
      metrics += MetricsLine(progress_, evaluation);
      if (options_.on_pass) options_.on_pass(progress_, evaluation);
      if (evaluation) stopper_.Observe(progress_.pass, *evaluation);
    }
    const int pass = stopper_.RestoreBest(progress_.pass);
    if (!evaluation || pass != progress_.pass || (validation_ && test_)) {
      evaluation = Evaluate(test_ ? test_ : (validation_ ? validation_ : train_));
    }

    TrainResult result{Model(state_), *evaluation, pass};
    if (!options_.save_dir.empty()) {
      AtomicFile metrics_file(options_.save_dir / "metrics.jsonl");
      metrics_file.Append(metrics);
      result.model.Save(options_.save_dir / "model.safetensors");
      metrics_file.Commit();
    }
    return result;
  }

 private:
  void OpenSources() {
    const auto open = [this](const DataFiles& files, const Split& split) {
      return OpenData({state_->graph, evaluator_.plan(), files, split});
    };
    const double share = data_.held_out_share();
    if (config_.proto().has_early_stopping() && share == 0 && data_.test().paths.empty()) {
      config_.FailAt("early_stopping",
                     "early_stopping needs data to measure on; set validation_share, such as 0.1");
    }
    train_ = open(data_.train(), {share, /*takes_held_out=*/false});
    if (share > 0) validation_ = open(data_.train(), {share, /*takes_held_out=*/true});
    if (!data_.test().paths.empty()) test_ = open(data_.test(), {});
  }

  Evaluation Evaluate(const std::unique_ptr<BatchSource>& source) {
    Evaluation evaluation = evaluator_.Run(*source, batch_size_);
    if (source != test_) evaluation.data = source == train_ ? "train" : "validation";
    return evaluation;
  }

  void InitializeWeights() {
    ModelState& state = *state_;
    if (!initial_) return state.weights.Initialize(state.graph, *state.backend, state.options.seed);
    const LoadReport report = initial_->LoadWeights(state.graph, state.weights, *state.backend,
                                                    state.options.seed, /*complete=*/false);
    if (options_.on_init_model) options_.on_init_model(report);
    Require(!report.loaded.empty(),
            "{}: no tensor has the name of one of this network's parameters, such as \"{}\"",
            options_.init_model.string(), report.left.empty() ? "" : report.left[0]);
  }

  // Finds out before training, and not after, that nothing can be saved.
  void PrepareSaveDir() const {
    if (options_.save_dir.empty()) return;
    std::error_code error;
    create_directories(options_.save_dir, error);
    Require(!error, "{}: cannot make the folder: {}", options_.save_dir.string(), error.message());
    const AtomicFile probe(options_.save_dir / "model.safetensors");
  }

  void RunPass(const Schedule& schedule) {
    const uint64_t order = RandomKey(state_->options.seed, fmt::format("pass {}", progress_.pass));
    train_->StartPass(config_.proto().shuffle() ? std::optional(order) : std::nullopt);
    learner_.ResetMeanLoss();
    while (train_->Next(batch_size_, RecentBatch(progress_.step))) {
      const Batch& batch = RecentBatch(progress_.step);
      progress_.learning_rate = schedule.RateAt(progress_.step);
      try {
        learner_.Step(batch, progress_.learning_rate);
      } catch (const Error& error) {
        Fail("step {}, on a batch of {}: {}", progress_.step + 1, train_->name(), error.what());
      }
      progress_.samples += batch.samples;
      if (++progress_.step % std::ssize(recent_batches_) != 0) continue;
      CheckLoss();
      if (options_.on_progress && clock_.seconds() >= progress_.seconds + kSecondsBetweenReports) {
        options_.on_progress(UpdateProgress());
      }
    }
    CheckLoss();
    UpdateProgress();
  }

  Batch& RecentBatch(int64_t step) { return recent_batches_[step % std::ssize(recent_batches_)]; }

  void CheckLoss() {
    const std::optional<int64_t> step = learner_.FirstBadStep();
    if (!step) return;
    Fail(
        "step {}: the loss is not finite; the first NaN or infinity is in {}. Try a lower "
        "learning_rate, or clip_norm",
        *step + 1, learner_.FindNonFinite(RecentBatch(*step), *step));
  }

  const TrainProgress& UpdateProgress() {
    progress_.loss = learner_.MeanLoss();
    progress_.seconds = clock_.seconds();
    return progress_;
  }

  const ConfigFile& config_;
  const TrainOptions& options_;
  int batch_size_;
  TrainingData data_;
  std::unique_ptr<ModelFile> initial_;
  std::shared_ptr<ModelState> state_;
  Learner learner_;
  Evaluator evaluator_;
  EarlyStopper stopper_;
  std::unique_ptr<BatchSource> train_;
  std::unique_ptr<BatchSource> validation_;
  std::unique_ptr<BatchSource> test_;
  // Those since the last check, in case one has to be run again.
  std::vector<Batch> recent_batches_;
  TrainProgress progress_;
  Stopwatch clock_;
};

}  // namespace

TrainResult Train(const Config& config, const TrainOptions& options, const RunOptions& run) {
  CheckTrainingSettings(config.file());
  // Where no size depends on the data, a fault in the layers comes before one in the data.
  if (std::ranges::none_of(config.file().proto().model().layer(), ReadsColumns)) {
    [[maybe_unused]] const Graph checked(config.file());
  }
  return TrainingRun(config.file(), options, run).Run();
}

}  // namespace paddle_lite
