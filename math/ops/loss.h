// Losses. Each gives one loss a row and, if asked, its slopes: the derivative of a row's loss by
// each element of the row. They cost little beside the loss, and one backward then serves all.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/kernel.h"
#include "math/matrix.h"

namespace paddle_lite::op {

// Fails on a label outside its range, naming the row.
struct SoftmaxCrossEntropy {
  Matrix logits;
  Matrix labels;  // One column of int32.
  int32_t first_id = 0;
  Matrix class_weights;  // Optional; one row.
  float label_smoothing = 0;
  Matrix losses;       // One column.
  Matrix row_weights;  // Optional; one column: the weight of each row's class.
  Matrix slopes;       // Optional.

  void Check(Device device) const;
};

enum class PairLossKind : uint8_t { kSigmoidCrossEntropy, kSquareError };

// A loss on each pair of a value and its target, averaged over the row.
struct PairLoss {
  PairLossKind kind = PairLossKind::kSquareError;
  Matrix x;
  Matrix targets;
  Matrix losses;  // One column.
  Matrix slopes;  // Optional.

  void Check(Device device) const;
};

// Sums a batch's losses and their weights. The mean loss is the one divided by the other.
struct SumLosses {
  Matrix losses;       // One column.
  Matrix row_weights;  // Optional: without it, each row weighs 1.
  Matrix totals;       // 1 x 2 float64: the two sums.

  void Check(Device device) const;
};

inline constexpr int64_t kNoStep = -1;

// Keeps the books of a run on the device, so that a step need not wait for the host to read them.
struct TallyLoss {
  Matrix totals;   // From SumLosses.
  Matrix running;  // Like totals, which are added to it.
  Matrix step;     // 1 x 1 int64.
  // 1 x 1 int64. If it is kNoStep and the summed loss is not finite, it becomes `step`.
  Matrix first_bad_step;

  // The whole of the work, which one thread of any device does.
  PADDLE_LITE_HOST_DEVICE void Apply() const {
    const auto* sums = totals.Row<double>(0);
    running.Row<double>(0)[0] += sums[0];
    running.Row<double>(0)[1] += sums[1];
    int64_t& first = *first_bad_step.Row<int64_t>(0);
    if (first == kNoStep && !std::isfinite(sums[0])) first = *step.Row<int64_t>(0);
  }

  void Check(Device device) const;
};

// dx = slopes * factor / total weight, or 0 if the total weight is 0.
struct LossBackward {
  Matrix slopes;
  Matrix totals;
  float factor = 1;
  Destination dx;  // May be slopes itself.

  void Check(Device device) const;
};

using LossKernels = KernelFamily<SoftmaxCrossEntropy, PairLoss, SumLosses, TallyLoss, LossBackward>;

}  // namespace paddle_lite::op
