// Loss functions. Each computes one loss per row and, if asked, its `slopes`: the gradient of the
// row's loss with respect to the row's inputs. The slopes are cheap to compute along with the loss,
// and then a single LossBackward serves every loss.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/matrix.h"
#include "math/ops/operation.h"

namespace paddle_lite::op {

// PyTorch's cross_entropy with reduction="none". Throws, naming the row, if a label is out of
// range. A row whose label is kIgnoredId has zeros for its loss, its weight and its slopes.
struct SoftmaxCrossEntropy {
  Matrix logits;
  Matrix labels;  // One column of int32.
  int32_t first_id = 0;
  Matrix class_weights;  // Optional; one row.
  float label_smoothing = 0;
  Matrix losses;       // One column.
  Matrix row_weights;  // Optional; one column: the weight of each row's class.
  Matrix slopes;       // Optional.

  void Check(const OperandCheck& check) const {
    check.Holds("logits", logits);
    check.That(logits.cols() > 0 && logits.cols() <= INT32_MAX,
               "there should be 1 to 2^31 - 1 classes");
    check.Is("labels", labels, logits.rows(), 1, DType::kInt32);
    check.IsAbsentOr("class_weights", class_weights, 1, logits.cols());
    check.Is("losses", losses, logits.rows(), 1);
    check.IsAbsentOrLike("row_weights", row_weights, losses);
    check.IsAbsentOrLike("slopes", slopes, logits);
  }
};

enum class PairLossKind : uint8_t {
  kSigmoidCrossEntropy,
  kSquareError,
  kAbsoluteError,
  kHuber,
  kQuantile,
};

// An element-wise loss between x and its targets, averaged over each row.
struct PairLoss {
  PairLossKind kind = PairLossKind::kSquareError;
  Matrix x;
  Matrix targets;
  Matrix losses;  // One column.
  Matrix slopes;  // Optional.
  // One row, with each column's delta for kHuber or its level for kQuantile. Others ignore it.
  Matrix settings = {};

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.That(x.cols() > 0, "a row should not be empty");
    check.IsLike("targets", targets, x);
    check.Is("losses", losses, x.rows(), 1);
    check.IsAbsentOrLike("slopes", slopes, x);
    if (settings || kind == PairLossKind::kHuber || kind == PairLossKind::kQuantile)
      check.Is("settings", settings, 1, x.cols());
  }
};

// Sums a batch's losses and their weights. The mean loss is the first sum divided by the second.
struct SumLosses {
  Matrix losses;       // One column.
  Matrix row_weights;  // Optional; each row's weight is 1 without it.
  Matrix totals;       // 1 x 2 float64: the two sums.

  void Check(const OperandCheck& check) const {
    check.Is("losses", losses, losses.rows(), 1);
    check.IsAbsentOrLike("row_weights", row_weights, losses);
    check.Is("totals", totals, 1, 2, DType::kFloat64);
  }
};

inline constexpr int64_t kNoStep = -1;

// Accumulates the loss on the device and records the first step at which it was not finite, so that
// a training step need not synchronise with the host.
struct TallyLoss {
  Matrix totals;   // From SumLosses.
  Matrix running;  // Shaped like totals, which are added to it.
  Matrix step;     // 1 x 1 int64.
  // 1 x 1 int64. If it is kNoStep and the summed loss is not finite, it becomes `step`.
  Matrix first_bad_step;

  // The whole kernel. Every back end runs it on a single thread.
  PADDLE_LITE_HOST_DEVICE void Apply() const {
    const auto* sums = totals.Row<double>(0);
    running.Row<double>(0)[0] += sums[0];
    running.Row<double>(0)[1] += sums[1];
    int64_t& first = *first_bad_step.Row<int64_t>(0);
    if (first == kNoStep && !std::isfinite(sums[0])) first = *step.Row<int64_t>(0);
  }

  void Check(const OperandCheck& check) const {
    check.Is("totals", totals, 1, 2, DType::kFloat64);
    check.IsLike("running", running, totals);
    check.Is("step", step, 1, 1, DType::kInt64);
    check.IsLike("first_bad_step", first_bad_step, step);
  }
};

// dx = slopes * factor / total weight, or 0 if the total weight is 0.
struct LossBackward {
  Matrix slopes;
  Matrix totals;
  float factor = 1;
  Destination dx;  // May be slopes itself.

  void Check(const OperandCheck& check) const {
    check.Holds("slopes", slopes);
    check.Is("totals", totals, 1, 2, DType::kFloat64);
    check.IsLike("dx", dx, slopes);
  }
};

using LossKernels = KernelFamily<SoftmaxCrossEntropy, PairLoss, SumLosses, TallyLoss, LossBackward>;

}  // namespace paddle_lite::op
