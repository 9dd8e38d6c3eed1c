#include <algorithm>
#include <cmath>

#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

// Calls body(row, col, gradient) for each weight that has a gradient.
template <typename Body>
void ForGradients(const UpdateTarget& target, const Body& body) {
  const SparseRows& sparse = target.sparse_gradient;
  const Matrix values =
      target.gradient ? target.gradient : sparse.values.Rows(0, IntegerAt(sparse.count));
  for (int64_t place = 0; place < values.rows(); ++place) {
    const int64_t row = target.gradient ? place : IntegerAt(sparse.rows, place);
    for (int64_t col = 0; col < values.cols(); ++col) body(row, col, At(values, place, col));
  }
}

// The algorithms as the pages of torch.optim give them.
void UpdateWeight(const op::Update& op, const UpdateTarget& target, int64_t row, int64_t col,
                  double gradient) {
  const UpdateRule& rule = op.rule;
  const auto blend = [&](const Matrix& state, double old_share, double addend) {
    const double blended = old_share * At(state, row, col) + addend;
    Put(state, row, col, blended);
    return blended;
  };
  const auto average = [&](const Matrix& state, double rate, double value) {
    return blend(state, 1 - rate, rate * value);
  };

  const double weight = At(target.value, row, col);
  const double g = std::clamp<double>(gradient * AtOr(1, op.gradient_scale, 0, 0), -rule.clip_value,
                                      rule.clip_value) +
                   rule.weight_decay * weight;
  double step = g;
  switch (rule.kind) {
    case UpdateKind::kSgd:
      if (rule.momentum == 0) break;
      step = blend(target.mean, rule.momentum, g);
      if (rule.nesterov) step = g + rule.momentum * step;
      break;
    case UpdateKind::kAdagrad:
      step /= std::sqrt(blend(target.square, 1, g * g)) + rule.epsilon;
      break;
    case UpdateKind::kRmsProp:
      step /= std::sqrt(average(target.square, rule.square_rate, g * g)) + rule.epsilon;
      if (rule.momentum != 0) step = blend(target.mean, rule.momentum, step);
      break;
    case UpdateKind::kAdam:
      step = average(target.mean, rule.mean_rate, g) * At(op.rates, 0, 1);
      step /= std::sqrt(average(target.square, rule.square_rate, g * g)) * At(op.rates, 0, 2) +
              rule.epsilon;
      break;
  }
  const double learning_rate = At(op.rates, 0, 0) * target.rate_scale;
  Put(target.value, row, col,
      weight * (1 - learning_rate * rule.decoupled_decay) - learning_rate * step);
}

class ReferenceUpdate final : public op::UpdateKernels {
 public:
  void Run(const op::ClipByNorm& op) override {
    double squares = 0;
    for (const UpdateTarget& target : op.targets) {
      ForGradients(target, [&](int64_t, int64_t, double g) { squares += g * g; });
    }
    const double scale = op.max_norm / (std::sqrt(squares) + 1e-6);
    Put(op.scale, 0, 0, scale > 1 ? 1 : scale);
    if (op.squared_norm) Put(op.squared_norm, 0, 0, squares);
  }

  void Run(const op::Update& op) override {
    if (AtOr(op::kNoStep, op.first_bad_step, 0, 0) != op::kNoStep) return;
    for (const UpdateTarget& target : op.targets) {
      ForGradients(target, [&](int64_t row, int64_t col, double gradient) {
        if (row != target.padding_row) UpdateWeight(op, target, row, col, gradient);
      });
    }
  }
};

}  // namespace

std::unique_ptr<op::UpdateKernels> MakeUpdateKernels() {
  return std::make_unique<ReferenceUpdate>();
}

}  // namespace paddle_lite::reference
