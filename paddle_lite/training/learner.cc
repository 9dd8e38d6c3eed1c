#include "paddle_lite/training/learner.h"

#include <algorithm>
#include <cmath>

namespace paddle_lite {

Learner::Learner(const Network& network)
    : network_(network),
      settings_(ReadOptimizer(network.graph.config())),
      tally_(network),
      executor_(network, {.targets = network.graph.losses(),
                          .training = true,
                          .backward = true,
                          .updates_statistics = true}),
      rates_(network.backend.NewMatrix(1, sizeof(StepRates) / sizeof(float))),
      replayable_(network.backend.NewReplayable()) {
  if (executor_.plan().trained.empty()) {
    network.graph.config().FailAt(
        "model", "there is nothing to train: no loss depends on a parameter that is not frozen");
  }
  if (settings_.clip_norm > 0) gradient_scale_ = network.backend.NewMatrix(1, 1);
  for (const int parameter : executor_.plan().trained) {
    const GraphParameter& described = network.graph.parameters()[parameter];
    const int64_t cols =
        described.padding_row ? described.declared->table_cols() : described.declared->cols();
    targets_.push_back(
        {.value = network.weights[parameter].InRowsOf(cols),
         .mean = settings_.rule.keeps_mean() ? NewState(parameter).InRowsOf(cols) : Matrix(),
         .square = settings_.rule.keeps_square() ? NewState(parameter).InRowsOf(cols) : Matrix(),
         .padding_row = described.padding_row.value_or(kNoRow)});
  }
}

Matrix Learner::NewState(int parameter) {
  state_.push_back(NewMatrixLike(network_.graph.parameters()[parameter], network_.backend));
  network_.backend.Run(op::Fill{0, state_.back().matrix});
  return state_.back().matrix;
}

void Learner::Feed(const Batch& batch, int64_t step) {
  if (!executor_.Feed(batch, step)) return;
  replayable_->Forget();
  for (size_t i = 0; i < targets_.size(); ++i) {
    const GradientSlot& slot = executor_.ParameterGradient(executor_.plan().trained[i]);
    targets_[i].gradient = slot.dense.InRowsOf(targets_[i].value.cols());
    targets_[i].sparse_gradient = slot.dense ? SparseRows() : slot.sparse;
  }
}

void Learner::Step(const Batch& batch, double learning_rate, const Executor::Observer& observer) {
  Feed(batch, step_);
  const StepRates rates = settings_.RatesAt(step_++, learning_rate);
  network_.backend.Upload(std::as_bytes(std::span(&rates, 1)), rates_.matrix);
  if (!observer) return replayable_->Run([this] { RunOperations({}); });
  observer(kFed);
  RunOperations(observer);
  observer(kUpdated);
}

void Learner::RunOperations(const Executor::Observer& observer) {
  executor_.Forward(observer);
  tally_.Add(executor_);
  executor_.Backward(observer);
  if (gradient_scale_.matrix) {
    network_.backend.Run(op::ClipByNorm{targets_, settings_.clip_norm, gradient_scale_.matrix});
  }
  network_.backend.Run(op::Update{.rule = settings_.rule,
                                  .rates = rates_.matrix,
                                  .gradient_scale = gradient_scale_.matrix,
                                  .first_bad_step = tally_.first_bad_step(),
                                  .targets = targets_});
}

std::string Learner::FindNonFinite(const Batch& batch, int64_t step) {
  Feed(batch, step);
  std::string place;
  const auto examine = [&](int index) {
    const Node& node = network_.graph.node(index);
    if (!place.empty() || node.type().ids || !executor_.plan().nodes[index].needed) return;
    const std::vector<float> values = network_.backend.Download(executor_.Value(index).value);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      place = node.place;
  };
  std::ranges::for_each(network_.graph.inputs(), examine);
  executor_.Forward(examine);
  return place.empty() ? "the sum of the losses" : place;
}

}  // namespace paddle_lite
