// How a TrainingRun starts: afresh, from an initial model, or from a checkpoint.

#include <algorithm>

#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/model/served_weights.h"
#include "paddle_lite/pretrained/text_rules.h"
#include "paddle_lite/search/item_catalog.h"
#include "paddle_lite/tasks/classify/rare_class.h"
#include "paddle_lite/training/fine_tuning.h"
#include "paddle_lite/training/memory_estimate.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/training_run.h"

namespace paddle_lite {
namespace {

// Reading the loss from a GPU forces a synchronisation, so it is checked for NaN only this often.
constexpr int kGpuBatchesBetweenChecks = 64;

std::shared_ptr<const ConfigFile> CheckedForTraining(const ConfigFile& config) {
  CheckTrainingSettings(config);
  // If no shape depends on the data, mistakes in the layers are reported before any data is read.
  if (std::ranges::none_of(config.proto().model().layer(), ReadsColumns)) {
    [[maybe_unused]] const Graph checked(config);
  }
  return config.shared_from_this();
}

std::shared_ptr<const ConfigFile> AsBegunIn(const Checkpoint& checkpoint,
                                            const ConfigFile& config) {
  TrainerConfig proto = config.proto();
  KeepTextRulesOf(checkpoint.model.ReadConfig()->proto().model(), *proto.mutable_model());
  return std::make_shared<ConfigFile>(config.shared_from_this(), std::move(proto),
                                      std::vector<int>(), config.published_tensors());
}

std::optional<ModelFile> InitialModel(const TrainOptions& options) {
  Require(options.init_model.empty() || !options.start_from,
          "expected either a model to start from or an init_model, got both");
  if (!options.init_model.empty()) return ModelFile(options.init_model);
  if (!options.start_from) return std::nullopt;
  const ExecutionContext context(options.start_from->shared_state(), /*threads=*/1);
  return ModelFile::Of(context.network().graph, context.network().weights, context.backend());
}

}  // namespace

TrainingRun::TrainingRun(const ConfigFile& config, TrainOptions options, const RunOptions& given,
                         bool needs_data)
    : config_(CheckedForTraining(config)),
      options_(std::move(options)),
      ranks_(options_.job),
      batch_size_(BatchSize(config, options_.batch_size)),
      passes_(options_.num_passes.value_or(config.proto().num_passes())),
      data_(config, options_, ranks_.WithLocalDefaults(given)) {
  const RunOptions run = ranks_.WithLocalDefaults(given);
  Require(passes_ >= 0, "num_passes should be at least 0, got {}", passes_);
  Require(options_.steps_in_pass >= 0 && options_.steps_in_pass <= INT32_MAX,
          "steps_in_pass should be from 0 to {}, got {}", INT32_MAX, options_.steps_in_pass);
  Require(!options_.resume || !options_.save_dir.empty(), "resume needs a save_dir");
  if (needs_data) data_.RequireTrain();
  const Notice notice = NoticeOf(run);
  const std::optional<Checkpoint> checkpoint = OpenSaveDir(notice);
  if (checkpoint && !config.proto().model().source().empty())
    config_ = AsBegunIn(*checkpoint, config);
  if (!options_.save_dir.empty() || ranks_.count() > 1) {
    state_.identity = {.config = ConfigToCompare(*config_, data_.train(), batch_size_),
                       .seed = run.seed,
                       .train_data = Fingerprint(data_.train(), options_.train_samples),
                       .test_data = Fingerprint(data_.test(), options_.test_samples),
                       .held_out_share = data_.held_out_share(),
                       .steps_in_pass = options_.steps_in_pass,
                       .passes = passes_,
                       .device = DescribeDevice(run, ranks_.count())};
  }
  RequireSameRunOnAllRanks(run.use_gpu);

  if (checkpoint) {
    RequireSameRun(checkpoint->state.identity, state_.identity, checkpoint->path(), notice);
    state_.sampling_rules = checkpoint->state.sampling_rules;
    if (state_.sampling_rules == 1) data_.KeepFirstSamplingRules();
    Build(checkpoint->model.LoadEncoders(*config_), run);
    Restore(*checkpoint);
  } else {
    const std::optional<ModelFile> initial = InitialModel(options_);
    Build(initial ? data_.Learn(&*initial, GrowingLayers(config, passes_)) : data_.Learn(), run);
    ranks_.RequireSameEncoders(model_->graph.encoders());
    if (!initial || passes_ > 0) ItemCatalog::Record(model_->graph, train_.get(), notice);
    StartFrom(initial);
    // No other rank has a copy of a divided table's rows to compare them with.
    if (tables_) {
      ranks_.RequireSame("the initial model", options_.init_model.empty()
                                                  ? ""
                                                  : Fingerprint({{options_.init_model}}, {}));
    }
    ranks_.AgreeOnWeights(model_->network());
    average_->Reset();
    RequireMetricToStopOn();
  }
  options_.start_from.reset();
  start_ = state_.position;
  // Nothing that an earlier run left is touched until this one is known to be able to start.
  if (save_dir_) {
    save_dir_->ClearLeftovers(/*with_earlier_run=*/!checkpoint);
    log_.emplace(options_.save_dir, state_.history, start_.step);
  }
  if (checkpoint && options_.on_resume) options_.on_resume(Progress(), checkpoint_);
}

// Returns the checkpoint to resume from, which the first rank chooses.
std::optional<Checkpoint> TrainingRun::OpenSaveDir(const Notice& notice) {
  std::optional<Checkpoint> checkpoint;
  if (!options_.save_dir.empty() && ranks_.is_rank0()) {
    save_dir_.emplace(options_.save_dir);
    if (options_.resume) checkpoint = ReadLatestCheckpoint(save_dir_->Checkpoints(), notice);
    if (!checkpoint && !options_.overwrite) save_dir_->RequireUnused();
  }
  const std::filesystem::path chosen = ranks_.ValueOfRank0(checkpoint ? checkpoint->path() : "");
  if (checkpoint || chosen.empty()) return checkpoint;
  const std::filesystem::path path = options_.save_dir / chosen.filename();
  std::error_code unknown;
  Require(exists(path, unknown),
          "{}: cannot resume: this machine lacks the checkpoint that rank 0 has; put save_dir on a "
          "shared file system, or copy the file there",
          path.string());
  return Checkpoint(path);
}

// Ranks whose runs differed would train on shards of different batches, or deadlock.
void TrainingRun::RequireSameRunOnAllRanks(bool use_gpu) const {
  const RunIdentity& run = state_.identity;
  const CheckpointConfig& every = config_->proto().checkpoint();
  ranks_.RequireSame("the config or the batch size", run.config);
  ranks_.RequireSame("the seed", std::to_string(run.seed));
  ranks_.RequireSame("the training data", run.train_data);
  ranks_.RequireSame("the test data", run.test_data);
  ranks_.RequireSame("the run's length", fmt::format("{} {}", run.passes, run.steps_in_pass));
  ranks_.RequireSame("the use of checkpoints",
                     fmt::format("{} {}", writes_checkpoints(), every.SerializeAsString()));
  ranks_.RequireSame("the use of a GPU", use_gpu ? "yes" : "no");
  ranks_.RequireSame("divide_tables", options_.divide_tables ? "yes" : "no");
}

void TrainingRun::Build(Encoders encoders, const RunOptions& run) {
  TableSlices slices;
  {
    const Graph graph(*config_, encoders);
    if (options_.divide_tables) slices = ChooseTablesToDivide(graph, ranks_);
    if (!run.use_gpu) RequireMemoryToTrain(graph, 1, ranks_.count(), slices);
  }
  model_ = std::make_shared<ModelState>(*config_, run, std::move(encoders), slices);
  if (!slices.empty()) tables_.emplace(model_->weights, *model_->backend, *ranks_.communicator());
  if (ranks_.count() > 1) shards_ = Deal::Shards(ranks_.rank(), ranks_.count());
  data_.ShareWork(*model_->backend, ranks_.communicator());
  frozen_features_.emplace(model_->network());
  step_runner_.emplace(model_->network(), ranks_, &*frozen_features_);
  evaluator_.emplace(model_->network(), &*frozen_features_, ranks_, tables_ ? &*tables_ : nullptr);
  stopper_.emplace(model_->network(), evaluator_->MetricNames());
  average_.emplace(model_->network());
  if (!options_.save_dir.empty()) RequireSavable();
  OpenSources();

  const int batches_per_step = config_->proto().batches_per_step();
  batches_.emplace(batches_per_step,
                   run.use_gpu ? std::max(1, kGpuBatchesBetweenChecks / batches_per_step) : 1);
  int64_t steps_in_pass = options_.steps_in_pass;
  if (train_) {
    const int64_t largest_batch = std::min<int64_t>(batch_size_, train_->samples());
    if (!run.use_gpu)
      RequireMemoryToTrain(model_->graph, DivideRoundingUp(largest_batch, ranks_.count()),
                           ranks_.count(), slices);
    steps_in_pass = DivideRoundingUp(train_->samples(), int64_t{batch_size_} * batches_per_step);
  }
  steps_ = steps_in_pass * passes_;
  schedule_.emplace(*config_, steps_in_pass, steps_);
  WaitForRareClass(steps_in_pass);
}

void TrainingRun::WaitForRareClass(int64_t steps_in_pass) {
  constexpr int64_t kLeastSteps = 800;
  constexpr int64_t kLeastPasses = 5;
  BatchSource* source = (validation_ ? validation_ : test_).get();
  if (!stopper_->is_enabled() || config_->proto().early_stopping().has_min_passes() ||
      source == nullptr || steps_in_pass == 0 || state_.sampling_rules == 1)
    return;
  if (HasTooFewRareSamples(model_->graph, *source, batch_size_)) {
    stopper_->set_min_passes(
        static_cast<int>(std::max(DivideRoundingUp(kLeastSteps, steps_in_pass), kLeastPasses)));
  }
}

// A limit of the file format is better met now than after hours of training.
void TrainingRun::RequireSavable() const {
  try {
    RequireLoadableOnceSaved(model_->graph);
    if (writes_checkpoints()) {
      NamedMatrices matrices = step_runner_->OptimizerState();
      matrices.merge(stopper_->NamedWeights());
      matrices.merge(average_->NamedWeights());
      RequireLoadableCheckpoint(model_->graph, matrices);
    }
  } catch (const Error& error) {
    Fail("{}: this run could not be saved and loaded again: {}", config_->origin().string(),
         error.what());
  }
}

// Whether AUC is defined depends only on the labels, so the untrained model can find that out.
void TrainingRun::RequireMetricToStopOn() {
  BatchSource* source = (validation_ ? validation_ : test_).get();
  if (source == nullptr || passes_ == 0 || !stopper_->needs_both_classes()) return;
  stopper_->RequireBothClasses(evaluator_->Run(*source, batch_size_), source->name());
}

void TrainingRun::OpenSources() {
  const Graph& graph = model_->graph;
  const Plan& plan = evaluator_->plan();
  const bool reads_data = data_.has_train() && options_.steps_in_pass == 0;
  const double share = reads_data ? data_.held_out_share() : 0;
  if (config_->proto().has_early_stopping() && share == 0 && !data_.has_test()) {
    if (reads_data) {
      config_->FailAt("early_stopping",
                      "early_stopping needs data to measure on; set validation_share, such as 0.1");
    }
    NoticeOf(model_->options)(
        "early_stopping does nothing when you pass your own batches to Step, unless there is test "
        "data");
  }
  if (reads_data && config_->proto().has_validation_split() &&
      config_->proto().validation_share() == 0 && options_.fold.count == 0) {
    NoticeOf(model_->options)("validation_split applies only with a validation_share, or to folds");
  }
  if (reads_data) train_ = data_.OpenTrain(graph, plan, Part::kTrain);
  if (share > 0 && data_.has_validation())
    validation_ = data_.OpenTrain(graph, plan, Part::kValidation);
  // The test data must not choose the model in the split's place.
  if (share > 0 && !validation_) stopper_->Disable();
  if (data_.has_test()) test_ = data_.OpenTest(graph, plan);
}

void TrainingRun::StartFrom(const std::optional<ModelFile>& initial) {
  const Network network = model_->network();
  const ModelFile published = ModelFile::PublishedIn(*config_);
  if (!initial) {
    PackFrozenWeights(published, network, model_->weights);
    LoadWeights(published, network, model_->weights, /*strict=*/false);  // It initialises the rest.
    return;
  }
  ModelFile start = *initial;
  start.FillFrom(published);
  const GrownCounts grown = FindGrownCounts(*initial, network.graph);
  PackFrozenWeights(start, network, model_->weights, grown);
  LoadReport report = LoadWeights(start, network, model_->weights, /*strict=*/false, grown);
  std::erase_if(report.unused, BelongsToCheckpoint);
  // The report is about the initial model alone, so what the published one filled in is `left`.
  const auto was_filled_in = [&](const std::string& name) {
    return published.contents().tensors.contains(name) &&
           !initial->contents().tensors.contains(name);
  };
  std::ranges::copy_if(report.loaded, std::back_inserter(report.left), was_filled_in);
  std::erase_if(report.loaded, was_filled_in);
  if (options_.on_init_model) options_.on_init_model(report);
  Require(!report.loaded.empty(),
          "{}: no tensor has the name of one of this network's parameters, such as \"{}\"",
          initial->contents().path, report.left.empty() ? "" : report.left[0]);
}

void TrainingRun::Restore(const Checkpoint& checkpoint) {
  const RunState& saved = checkpoint.state;
  Require(saved.position.pass <= passes_ || (!train_ && options_.steps_in_pass == 0),
          "{}: cannot resume: the run has reached pass {}, but num_passes is {}", checkpoint.path(),
          saved.position.pass, passes_);
  Require(saved.loss_totals.size() == step_runner_->loss_meter().Totals().size(),
          "{}: the run's state is damaged: it has other losses", checkpoint.path());
  state_ = {state_.identity,       saved.position, saved.loss_totals,
            saved.recorded_totals, saved.history,  saved.sampling_rules};
  for (const RunRecord& record : state_.history) {
    if (record.evaluation) stopper_->Replay(record.pass, *record.evaluation);
  }
  const Network network = model_->network();
  PackFrozenWeights(checkpoint.model, network, model_->weights);
  LoadWeights(checkpoint.model, network, model_->weights, /*strict=*/true);
  checkpoint.Load(StateBesidesWeights(), network.backend);
  step_runner_->set_step(state_.position.step);
  step_runner_->loss_meter().SetTotals(state_.loss_totals);
  checkpoint_ = checkpoint.path();
}

NamedMatrices TrainingRun::StateBesidesWeights() const {
  NamedMatrices matrices = step_runner_->OptimizerState();
  matrices.merge(average_->NamedWeights());
  if (stopper_->has_best()) matrices.merge(stopper_->NamedWeights());
  return matrices;
}

}  // namespace paddle_lite
