#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "math/id_range.h"
#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

// log(1 + e^x)
double Softplus(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }

std::pair<double, double> LossAndSlope(op::PairLossKind kind, double x, double target,
                                       double setting) {
  const double size = std::abs(x - target);
  const double sign = x == target ? 0 : std::copysign(1, x - target);
  switch (kind) {
    case op::PairLossKind::kSquareError:
      return {size * size, 2 * size * sign};
    case op::PairLossKind::kAbsoluteError:
      return {size, sign};
    case op::PairLossKind::kHuber:
      if (size > setting) return {setting * (size - setting / 2), setting * sign};
      return {size * size / 2, size * sign};
    case op::PairLossKind::kQuantile: {
      const double weight = x < target ? setting : 1 - setting;
      return {weight * size, weight * sign};
    }
    case op::PairLossKind::kSigmoidCrossEntropy:
      break;
  }
  return {target * Softplus(-x) + (1 - target) * Softplus(x),
          Activated(Activation::kSigmoid, x) - target};
}

class ReferenceLoss final : public op::LossKernels {
 public:
  void Run(const op::SoftmaxCrossEntropy& op) override {
    const int64_t classes = op.logits.cols();
    for (int64_t row = 0; row < op.logits.rows(); ++row) {
      const int64_t id = IntegerAt(op.labels, row);
      const int64_t label = id - op.first_id;
      if (label < 0 || label >= classes) {
        if (id != kIgnoredId)
          throw Error(DescribeBadId(row, id, {op.first_id, static_cast<int32_t>(classes)}));
        Put(op.losses, row, 0, 0);
        Put(op.row_weights, row, 0, 0);
        for (int64_t c = 0; c < classes; ++c) Put(op.slopes, row, c, 0);
        continue;
      }
      Vector target(classes, op.label_smoothing / static_cast<double>(classes));
      target[label] += 1.0 - op.label_smoothing;
      for (int64_t c = 0; c < classes; ++c) target[c] *= AtOr(1, op.class_weights, 0, c);
      const double target_sum = SumOf(classes, [&](int64_t c) { return target[c]; });

      const Vector log_chances = LogSoftmax(RowOf(op.logits, row));
      // A class that is ruled out by a logit of minus infinity costs nothing unless it is a target.
      Put(op.losses, row, 0, SumOf(classes, [&](int64_t c) {
            return target[c] == 0 && std::isinf(log_chances[c]) ? 0 : -target[c] * log_chances[c];
          }));
      Put(op.row_weights, row, 0, AtOr(1, op.class_weights, 0, label));
      for (int64_t c = 0; c < classes; ++c) {
        Put(op.slopes, row, c, target_sum * std::exp(log_chances[c]) - target[c]);
      }
    }
  }

  void Run(const op::PairLoss& op) override {
    const auto count = static_cast<double>(op.x.cols());
    PutEach(op.losses, [&](int64_t row, int64_t) {
      return SumOf(op.x.cols(), [&](int64_t col) {
        const auto [loss, slope] = LossAndSlope(
            op.kind, At(op.x, row, col), At(op.targets, row, col), AtOr(0, op.settings, 0, col));
        Put(op.slopes, row, col, slope / count);
        return loss / count;
      });
    });
  }

  void Run(const op::SumLosses& op) override {
    PutEach(op.totals, [&](int64_t, int64_t col) {
      const Matrix& terms = col == 0 ? op.losses : op.row_weights;
      return SumOf(op.losses.rows(), [&](int64_t row) { return AtOr(1, terms, row, 0); });
    });
  }

  void Run(const op::TallyLoss& op) override {
    PutEach({op.running, WriteMode::kAdd},
            [&](int64_t, int64_t col) { return At(op.totals, 0, col); });
    if (std::isfinite(At(op.totals, 0, 0)) || IntegerAt(op.first_bad_step) != op::kNoStep) return;
    *op.first_bad_step.Row<int64_t>(0) = IntegerAt(op.step);
  }

  void Run(const op::LossBackward& op) override {
    const double total_weight = At(op.totals, 0, 1);
    PutEach(op.dx, [&](int64_t row, int64_t col) {
      return total_weight == 0 ? 0 : At(op.slopes, row, col) * op.factor / total_weight;
    });
  }
};

}  // namespace

std::unique_ptr<op::LossKernels> MakeLossKernels() { return std::make_unique<ReferenceLoss>(); }

}  // namespace paddle_lite::reference
