#include "paddle_lite/training/step_runner.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "paddle_lite/training/settings.h"

namespace paddle_lite {

namespace {

Task TrainingTask(const Graph& graph, const FrozenFeatures* frozen_features) {
  const Task task{
      .targets = graph.losses(), .training = true, .backward = true, .updates_statistics = true};
  return frozen_features == nullptr ? task : frozen_features->Shorten(task);
}

int64_t CountIgnoredLabels(const Graph& graph, int loss, const Batch& batch) {
  const Node& labels = graph.node(graph.node(loss).target());
  if (!labels.type().may_be_ignored) return 0;
  return std::ranges::count(batch.columns[labels.column].ids, kIgnoredId);
}

}  // namespace

StepRunner::StepRunner(const Network& network, const Ranks& ranks, FrozenFeatures* frozen_features)
    : network_(network),
      ranks_(ranks),
      settings_(ReadOptimizer(network.graph.config())),
      loss_meter_(network),
      frozen_features_(frozen_features),
      executor_(network, TrainingTask(network.graph, frozen_features)),
      augmenter_(network, executor_.plan()),
      rates_(network.backend.NewMatrix(1, sizeof(StepRates) / sizeof(float))),
      replayable_(network.backend.NewReplayable()),
      batches_per_step_(BatchesPerStep(network.graph.config())) {
  executor_.set_batches_added(batches_per_step_);
  if (executor_.plan().trained.empty()) {
    network.graph.config().FailAt(
        "model", "there is nothing to train: no loss depends on a parameter that is not frozen");
  }
  if (Communicator* communicator = ranks.communicator()) {
    executor_.SetPeers(shard_.emplace(network, *communicator));
    all_reduce_.emplace(network, executor_, *communicator, batches_per_step_ > 1);
    // An all-reduce cannot be captured in a CUDA graph, so steps are not replayed.
    replayable_ = std::make_unique<Replayable>();
  }
  if (settings_.clip_norm > 0) gradient_scale_ = network.backend.NewMatrix(1, 1);
  for (const int parameter : executor_.plan().trained) {
    const GraphParameter& described = network.graph.parameters()[parameter];
    const int64_t cols =
        described.padding_row ? described.declared->table_cols() : described.declared->cols();
    targets_.push_back(
        {.value = network.weights[parameter].InRowsOf(cols),
         .mean =
             settings_.rule.keeps_mean() ? NewState("mean", parameter).InRowsOf(cols) : Matrix(),
         .square = settings_.rule.keeps_square() ? NewState("square", parameter).InRowsOf(cols)
                                                 : Matrix(),
         .padding_row = described.padding_row.value_or(kNoRow),
         .rate_scale = network.graph.node(described.owner).config->learning_rate_scale()});
  }
}

Matrix StepRunner::NewState(const std::string& kind, int parameter) {
  state_.push_back(NewMatrixLike(network_.graph.parameters()[parameter], network_.backend));
  network_.backend.Run(op::Fill{0, state_.back().matrix});
  return named_state_[kind + "/" + network_.graph.parameters()[parameter].name] =
             state_.back().matrix;
}

void StepRunner::Feed(const Batch& whole, int64_t number) {
  const Batch& batch = shard_ ? shard_->Take(whole) : whole;
  const Batch& fed = augmenter_.has_work() ? augmenter_.Apply(batch, number) : batch;
  const bool resized = executor_.Feed(fed, number);
  if (frozen_features_ != nullptr) frozen_features_->Supply(fed, executor_);
  if (!resized) return;
  replayable_->Forget();
  for (size_t i = 0; i < targets_.size(); ++i) {
    const GradientSlot& slot = executor_.ParameterGradient(executor_.plan().trained[i]);
    targets_[i].gradient = slot.dense.InRowsOf(targets_[i].value.cols());
    targets_[i].sparse_gradient = slot.dense ? SparseRows() : slot.sparse;
  }
}

void StepRunner::Step(const Batch& batch, double learning_rate,
                      const Executor::Observer& observer) {
  Feed(batch, step_ * batches_per_step_);
  UploadRates(learning_rate);
  if (!observer) return replayable_->Run([this] { RunOperations({}); });
  observer(kFed);
  RunOperations(observer);
  observer(kUpdated);
}

void StepRunner::Step(std::span<const Batch> batches, double learning_rate) {
  if (batches_per_step_ == 1) return Step(batches.front(), learning_rate);
  WeighBatches(batches);
  const std::vector<int>& losses = network_.graph.losses();
  for (size_t i = 0; i < batches.size(); ++i) {
    Feed(batches[i], step_ * batches_per_step_ + static_cast<int64_t>(i));
    for (size_t loss = 0; loss < losses.size(); ++loss)
      executor_.SetLossShare(losses[loss], loss_shares_[i * losses.size() + loss]);
    executor_.Forward();
    loss_meter_.Add(executor_);
    const WriteMode mode = i == 0 ? WriteMode::kOverwrite : WriteMode::kAdd;
    i + 1 < batches.size() ? executor_.Backward({}, mode) : FinishGradients({}, mode);
  }
  UploadRates(learning_rate);
  Update();
}

// A plain mean of the batches' mean losses would give short batches too much weight. So each batch
// is weighted by its number of labelled rows or, with weights for classes or samples, by the sum of
// its rows' weights, which takes an extra forward pass.
void StepRunner::WeighBatches(std::span<const Batch> batches) {
  const std::vector<int>& losses = network_.graph.losses();
  const bool has_weights = std::ranges::any_of(losses, [this](int loss) {
    const LayerConfig& config = *network_.graph.node(loss).config;
    return HasSampleWeights(config) || !config.softmax_cross_entropy().class_weights().empty();
  });
  loss_shares_.clear();
  for (const Batch& batch : batches) {
    Feed(batch, step_ * batches_per_step_);
    if (has_weights) executor_.Forward();
    for (const int loss : losses) {
      const int64_t rows = executor_.Value(loss).value.rows() + executor_.PlaceOf(loss).others -
                           CountIgnoredLabels(network_.graph, loss, batch);
      std::array totals = {0.0, static_cast<double>(rows)};
      if (has_weights)
        network_.backend.Download(executor_.LossTotals(loss),
                                  std::as_writable_bytes(std::span(totals)));
      loss_shares_.push_back(totals[1]);
    }
  }
  for (size_t loss = 0; loss < losses.size(); ++loss) {
    double sum = 0;
    for (size_t i = loss; i < loss_shares_.size(); i += losses.size()) sum += loss_shares_[i];
    for (size_t i = loss; i < loss_shares_.size() && sum > 0; i += losses.size())
      loss_shares_[i] /= sum;
  }
}

void StepRunner::UploadRates(double learning_rate) {
  const StepRates rates = settings_.RatesAt(step_++, learning_rate);
  network_.backend.Upload(std::as_bytes(std::span(&rates, 1)), rates_.matrix);
}

void StepRunner::RunOperations(const Executor::Observer& observer) {
  executor_.Forward(observer);
  loss_meter_.Add(executor_);
  FinishGradients(observer, WriteMode::kOverwrite);
  Update();
}

void StepRunner::FinishGradients(const Executor::Observer& observer, WriteMode mode) {
  all_reduce_ ? all_reduce_->Backward(observer, mode, targets_)
              : executor_.Backward(observer, mode);
}

void StepRunner::Update() {
  if (gradient_scale_.matrix) {
    network_.backend.Run(op::ClipByNorm{targets_, settings_.clip_norm, gradient_scale_.matrix});
  }
  network_.backend.Run(op::Update{.rule = settings_.rule,
                                  .rates = rates_.matrix,
                                  .gradient_scale = gradient_scale_.matrix,
                                  .first_bad_step = loss_meter_.first_bad_step(),
                                  .targets = targets_});
}

std::string StepRunner::FindNonFinite(const Batch& batch, int64_t number) {
  Feed(batch, number);
  std::vector<std::string> places;
  size_t first_bad = SIZE_MAX;
  const auto examine = [&](int index) {
    const Node& node = network_.graph.node(index);
    if (node.type().ids || !executor_.plan().nodes[index].needed) return;
    places.push_back(node.place);
    if (first_bad != SIZE_MAX) return;
    const std::vector<float> values = network_.backend.Download(executor_.Value(index).value);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      first_bad = places.size() - 1;
  };
  std::ranges::for_each(network_.graph.inputs(), examine);
  executor_.Forward(examine);
  first_bad = ranks_.Min(first_bad);
  return first_bad == SIZE_MAX ? "the sum of the losses" : places[first_bad];
}

}  // namespace paddle_lite
