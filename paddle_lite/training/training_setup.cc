// How a run starts: afresh, from an initial model, or from a checkpoint.

#include <algorithm>

#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/model/weight_loading.h"
#include "paddle_lite/pretrained/text_rules.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/memory_estimate.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/training_run.h"

namespace paddle_lite {
namespace {

std::shared_ptr<const ConfigFile> AsBegunIn(const Checkpoint& checkpoint,
                                            const ConfigFile& config) {
  TrainerConfig proto = config.proto();
  const auto begun = checkpoint.model.ReadConfig();
  if (!proto.model().source().empty())
    KeepTextRulesOf(begun->proto().model(), *proto.mutable_model());
  // The examples have gained these options, which the release that began the run did not have.
  if (!checkpoint.state.calibrates_probabilities && proto.has_min_validation_rows()) {
    proto.clear_min_validation_rows();
    proto.clear_calibrate();
    if (!begun->proto().has_validation_share()) proto.clear_validation_share();
    if (proto.optimizer().has_schedule())
      proto.mutable_optimizer()->mutable_schedule()->clear_warmup_share();
  }
  return std::make_shared<ConfigFile>(config.shared_from_this(), std::move(proto),
                                      std::vector<int>(), config.published_tensors());
}

std::optional<ModelFile> InitialModel(const RunSettings& settings) {
  const std::string& path = settings.request.init_model();
  Require(path.empty() || !settings.start_from,
          "expected either a model to start from or an init_model, got both");
  if (!path.empty()) return ModelFile(std::filesystem::path(path));
  if (!settings.start_from) return std::nullopt;
  const ExecutionContext context(settings.start_from, /*threads=*/1);
  return ModelFile::Of(context.network().graph, context.network().weights, context.backend());
}

// A limit of the file format is better met now than after hours of training.
void RequireSavable(const RunParts& run) {
  const Graph& graph = run.learner->model->graph;
  AtPlace(graph.config().origin().string() + ": this run could not be saved and loaded again", [&] {
    RequireLoadableOnceSaved(graph);
    if (!run.settings.writes_checkpoints()) return;
    NamedMatrices matrices = run.StateBesidesWeights();
    matrices.merge(run.evaluator->stopper().NamedWeights());
    RequireLoadableCheckpoint(graph, matrices);
  });
}

void CheckUseOfHeldOutData(const RunSettings& settings, const TrainingData& data, bool reads_data) {
  const TrainerConfig& config = settings.config->proto();
  if (config.has_early_stopping() && (!reads_data || data.held_out_share() == 0) &&
      !data.has_test()) {
    if (reads_data) {
      settings.config->FailAt(
          "early_stopping",
          "early_stopping needs data to measure on; set validation_share, such as 0.1");
    }
    NoticeOf(settings.run)(
        "early_stopping does nothing when you pass your own batches to Step, unless there is test "
        "data");
  }
  if (reads_data && config.has_validation_split() && config.validation_share() == 0 &&
      settings.fold.count == 0)
    NoticeOf(settings.run)("validation_split applies only with a validation_share, or to folds");
}

// Makes the network and opens the data.
void BuildParts(RunParts& run, Encoders encoders) {
  const RunSettings& settings = run.settings;
  run.learner = std::make_unique<Learner>(settings, std::move(encoders));
  run.evaluator = std::make_unique<RunEvaluator>(settings, *run.learner, run.stop);
  const ModelState& model = *run.learner->model;
  if (settings.has_save_dir()) RequireSavable(run);

  const bool reads_data = run.data.has_train() && settings.steps_in_pass == 0;
  CheckUseOfHeldOutData(settings, run.data, reads_data);
  run.data.ShareWork(*model.backend, settings.ranks.communicator());
  if (reads_data) run.train = run.data.OpenTrain(model.graph, run.evaluator->plan(), Part::kTrain);
  run.evaluator->OpenHeldOut(run.data, reads_data);
  if (run.learner->soft_targets && run.data.has_validation() &&
      settings.config->proto().calibrate() != TrainerConfig::NEVER)
    run.learner->soft_targets->Soften(model.graph);

  int64_t steps_in_pass = settings.steps_in_pass;
  if (run.train) {
    const int64_t batch_size = settings.batch_size();
    const int ranks = settings.ranks.count();
    const int64_t largest_shard =
        DivideRoundingUp(std::min(batch_size, run.train->samples()), ranks);
    if (!settings.run.use_gpu)
      RequireMemoryToTrain(model.graph, largest_shard, ranks, run.learner->slices);
    steps_in_pass =
        DivideRoundingUp(run.train->samples(), batch_size * BatchesPerStep(*settings.config));
  }
  run.steps = steps_in_pass * settings.passes();
  run.schedule = std::make_unique<Schedule>(*settings.config, steps_in_pass, run.steps);
  if (run.state.sampling_rules != 1) run.evaluator->ChooseLeastPasses(steps_in_pass);
}

void StartAfresh(RunParts& run) {
  const RunSettings& settings = run.settings;
  const std::optional<ModelFile> initial = InitialModel(settings);
  BuildParts(run, run.data.Learn(initial ? &*initial : nullptr, settings.passes()));
  const ModelState& model = *run.learner->model;
  settings.ranks.RequireSameEncoders(model.graph.encoders());
  if (!initial || settings.passes() > 0) {
    for (const Task* task : AllTasks()) task->RecordTrainingData(model, run.train.get());
  }
  run.learner->Initialize(initial, settings.on_init_model);
  if (initial && settings.passes() == 0)
    run.learner->model->graph.set_familiarity(initial->LoadFamiliarity());
  // No other rank has a copy of a divided table's rows to compare them with.
  if (run.learner->tables) {
    const std::filesystem::path path = settings.request.init_model();
    settings.ranks.RequireSame("the initial model", path.empty() ? "" : Fingerprint({{path}}, {}));
  }
  settings.ranks.AgreeOnWeights(model.network());
  run.learner->average.Reset();
  run.evaluator->RequireMetricToStopOn();
}

void ResumeFrom(const Checkpoint& checkpoint, RunParts& run) {
  const RunSettings& settings = run.settings;
  RunState saved = checkpoint.state;
  RequireSameRun(saved.identity, run.state.identity, checkpoint.path(), NoticeOf(settings.run));
  if (saved.identity.test_data != run.state.identity.test_data) saved.start.reset();
  saved.identity = run.state.identity;
  run.state = saved;
  if (saved.sampling_rules == 1) run.data.KeepFirstSamplingRules();
  BuildParts(run, checkpoint.model.LoadEncoders(*settings.config));

  StepRunner& step_runner = run.learner->step_runner;
  Require(saved.position.pass <= settings.passes() || (!run.train && settings.steps_in_pass == 0),
          "{}: cannot resume: the run has reached pass {}, but num_passes is {}", checkpoint.path(),
          saved.position.pass, settings.passes());
  Require(saved.loss_totals.size() == step_runner.loss_meter().Totals().size(),
          "{}: the run's state is damaged: it has other losses", checkpoint.path());
  for (const RunRecord& record : saved.history) {
    if (record.evaluation) run.evaluator->stopper().Replay(record.pass, *record.evaluation);
  }
  ModelState& model = *run.learner->model;
  PackFrozenWeights(checkpoint.model, model.network(), model.weights);
  LoadWeights(checkpoint.model, model.network(), model.weights, /*strict=*/true);
  checkpoint.Load(run.StateBesidesWeights(), *model.backend);
  step_runner.set_step(saved.position.step);
  step_runner.loss_meter().SetTotals(saved.loss_totals);
  run.checkpoint = checkpoint.path();
}

}  // namespace

NamedMatrices RunParts::StateBesidesWeights() const {
  NamedMatrices matrices = learner->step_runner.OptimizerState();
  matrices.merge(learner->average.NamedWeights());
  if (evaluator->stopper().has_best()) matrices.merge(evaluator->stopper().NamedWeights());
  return matrices;
}

bool RunParts::needs_stand_in_folds() const {
  return settings.config->proto().calibrate() == TrainerConfig::ALWAYS && train != nullptr &&
         data.has_too_few_to_spare() && settings.fold.count == 0 && settings.passes() > 0;
}

std::unique_ptr<RunParts> SetUpRun(RunSettings settings, bool needs_data) {
  const ConfigFile& config = *settings.config;
  CheckTrainingSettings(config);
  // If no shape depends on the data, mistakes in the layers are reported before any data is read.
  if (std::ranges::none_of(config.proto().model().layer(), ReadsColumns)) {
    [[maybe_unused]] const Graph checked(config);
  }
  BatchSize(config, settings.request.batch_size());
  Require(settings.steps_in_pass >= 0 && settings.steps_in_pass <= INT32_MAX,
          "steps_in_pass should be from 0 to {}, got {}", INT32_MAX, settings.steps_in_pass);
  Require(!settings.request.resume() || settings.has_save_dir(), "resume needs a save_dir");
  settings.run = settings.ranks.WithLocalDefaults(settings.run);

  auto run = std::make_unique<RunParts>(std::move(settings));
  if (needs_data) run->data.RequireTrain();
  const std::optional<Checkpoint> checkpoint = run->save_dir.Open();
  if (checkpoint) {
    run->settings.config = AsBegunIn(*checkpoint, config);
    run->data.set_config(*run->settings.config);
  }
  if (run->settings.has_save_dir() || run->settings.ranks.count() > 1)
    run->state.identity = IdentityOf(run->settings, run->data);
  RequireSameRunOnAllRanks(run->settings, run->state.identity);
  checkpoint ? ResumeFrom(*checkpoint, *run) : StartAfresh(*run);
  run->is_fine_tuning = run->settings.is_fine_tuning();
  if (run->is_fine_tuning && run->settings.passes() > 0 && run->state.position.step == 0)
    run->state.start = run->evaluator->AssessStart();
  if (!run->needs_stand_in_folds()) run->settings.start_from = nullptr;
  run->save_dir.Begin(run->state, checkpoint.has_value());
  return run;
}

}  // namespace paddle_lite
