#include "paddle_lite/training/step_runner.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "paddle_lite/training/settings.h"

namespace paddle_lite {

namespace {

Goal TrainingGoal(const Graph& graph, const FrozenFeatures* frozen_features) {
  const Goal goal{
      .targets = graph.losses(), .training = true, .backward = true, .updates_statistics = true};
  return frozen_features == nullptr ? goal : frozen_features->Shorten(goal);
}

int64_t CountIgnoredLabels(const Graph& graph, int loss, const Batch& batch) {
  const Node& labels = graph.node(graph.node(loss).target());
  if (!labels.type().may_be_ignored) return 0;
  return std::ranges::count(batch.columns[labels.column].ids, kIgnoredId);
}

}  // namespace

StepRunner::StepRunner(const Network& network, const Ranks& ranks, FrozenFeatures* frozen_features,
                       SoftTargets* soft_targets)
    : network_(network),
      ranks_(ranks),
      settings_(ReadOptimizer(network.graph.config())),
      loss_meter_(network),
      frozen_features_(frozen_features),
      soft_targets_(soft_targets),
      executor_(network, TrainingGoal(network.graph, frozen_features)),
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
    reducer_.emplace(network, executor_, *communicator, batches_per_step_ > 1);
    squared_norm_ = network.backend.NewMatrix(1, 1, DType::kFloat64);
    // An exchange cannot be captured in a CUDA graph, so steps are not replayed.
    replayable_ = std::make_unique<Replayable>();
  }
  if (settings_.clip_norm > 0) gradient_scale_ = network.backend.NewMatrix(1, 1);
  for (const int parameter : executor_.plan().trained) AddTarget(parameter);
}

void StepRunner::AddTarget(int parameter) {
  const GraphParameter& described = network_.graph.parameters()[parameter];
  const int64_t cols = ColsInUpdate(described);
  HeldMatrix own{OwnPart(parameter, network_.weights[parameter]),
                 network_.weights.SliceOf(parameter)};
  // A divided table's update is lazy, so it never meets the padding row, which has no gradient.
  int64_t padding_row = own.slice ? kNoRow : described.padding_row.value_or(kNoRow);
  if (const std::optional<Range> rows = reducer_ ? reducer_->OwnRows(parameter) : std::nullopt) {
    own.slice = Slice::OfRows(network_.weights[parameter].size() / cols, cols, *rows);
    padding_row =
        padding_row >= rows->begin && padding_row < rows->end ? padding_row - rows->begin : kNoRow;
  }
  targets_.push_back(
      {.value = own.values,
       .mean = settings_.rule.keeps_mean() ? NewState("mean/", described, own) : Matrix(),
       .square = settings_.rule.keeps_square() ? NewState("square/", described, own) : Matrix(),
       .padding_row = static_cast<int32_t>(padding_row),
       .rate_scale = network_.graph.node(described.owner).config->learning_rate_scale()});
}

Matrix StepRunner::NewState(const std::string& prefix, const GraphParameter& parameter,
                            const HeldMatrix& like) {
  state_.push_back(
      NewMatrixFor(parameter, like.values.rows(), like.values.cols(), network_.backend));
  const Matrix& state = state_.back().matrix;
  network_.backend.Run(op::Fill{0, state});
  named_state_[prefix + parameter.name] = {state, like.slice};
  return state;
}

Matrix StepRunner::OwnPart(int parameter, const Matrix& whole) const {
  const Matrix in_rows = whole.InRowsOf(ColsInUpdate(network_.graph.parameters()[parameter]));
  const std::optional<Range> rows = reducer_ ? reducer_->OwnRows(parameter) : std::nullopt;
  return rows ? in_rows.Rows(rows->begin, rows->size()) : in_rows;
}

const Batch& StepRunner::Feed(const Batch& given, int64_t number) {
  const Batch& batch = shard_ ? shard_->Take(given) : given;
  const Batch& fed = augmenter_.has_work() ? augmenter_.Apply(batch, number) : batch;
  bool resized = executor_.Feed(fed, number);
  if (soft_targets_ != nullptr)
    resized = soft_targets_->Supply(batch, executor_, network_.backend) || resized;
  if (frozen_features_ != nullptr) frozen_features_->Supply(fed, executor_);
  if (!resized) return batch;
  replayable_->Forget();
  for (size_t i = 0; i < targets_.size(); ++i) {
    const int parameter = executor_.plan().trained[i];
    const GradientSlot& slot = executor_.ParameterGradient(parameter);
    targets_[i].gradient = OwnPart(parameter, slot.dense);
    targets_[i].sparse_gradient = slot.dense ? SparseRows() : slot.sparse;
  }
  return batch;
}

void StepRunner::Step(const Batch& batch, double learning_rate,
                      const Executor::Observer& observer) {
  Feed(batch, step_ * batches_per_step_);
  UploadRates(learning_rate);
  if (!observer) return replayable_->Run([this] { RunOperations({}); });
  observer(Executor::kFed);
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
    const Batch& own = Feed(batch, step_ * batches_per_step_);
    if (has_weights) executor_.Forward();
    for (const int loss : losses) {
      const int64_t rows =
          executor_.Value(loss).value.rows() - CountIgnoredLabels(network_.graph, loss, own);
      std::array totals = {
          0.0, ranks_.Sum(shard_ && shard_->stands_in() ? 0 : static_cast<double>(rows))};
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
  reducer_ ? reducer_->Backward(observer, mode, targets_) : executor_.Backward(observer, mode);
}

void StepRunner::FindGradientScale() {
  Backend& backend = network_.backend;
  op::ClipByNorm clip{targets_, settings_.clip_norm, gradient_scale_.matrix, squared_norm_.matrix};
  if (!reducer_) return backend.Run(clip);
  counted_.clear();
  for (size_t i = 0; i < targets_.size(); ++i) {
    const int parameter = executor_.plan().trained[i];
    const bool is_on_all_ranks =
        !reducer_->OwnRows(parameter) && !network_.weights.SliceOf(parameter);
    if (!is_on_all_ranks || ranks_.is_rank0()) counted_.push_back(targets_[i]);
  }
  clip.targets = counted_;
  backend.Run(clip);
  const float scale = clip.ScaleFor(ranks_.Sum(backend.Download<double>(clip.squared_norm)[0]));
  backend.Upload(std::as_bytes(std::span(&scale, 1)), clip.scale);
}

void StepRunner::Update() {
  if (gradient_scale_.matrix) FindGradientScale();
  network_.backend.Run(op::Update{.rule = settings_.rule,
                                  .rates = rates_.matrix,
                                  .gradient_scale = gradient_scale_.matrix,
                                  .first_bad_step = loss_meter_.first_bad_step(),
                                  .targets = targets_});
  if (reducer_) reducer_->GatherWeights();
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
