// The optimizers' updates. The rules themselves are in math/formulas/update_rules-inl.h.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>

#include "math/kernel.h"
#include "math/matrix.h"
#include "math/ops/table.h"

namespace paddle_lite {

enum class UpdateKind : uint8_t { kSgd, kAdagrad, kRmsProp, kAdam };

// The settings that hold for a whole run. Each rule computes what its PyTorch namesake does.
struct UpdateRule {
  UpdateKind kind = UpdateKind::kSgd;
  float clip_value = INFINITY;  // Each element of a gradient is clamped to this size.
  float weight_decay = 0;       // Added to the gradient, times the weight.
  float decoupled_decay = 0;    // AdamW's: shrinks the weight itself.
  float momentum = 0;           // Of sgd and rmsprop.
  bool nesterov = false;        // Of sgd.
  // The share that a new value takes in the running mean of gradients (1 - beta1), and of their
  // squares (1 - beta2, or 1 - alpha). A float holds 0.001 far more exactly than it does 1 - 0.999.
  float mean_rate = 0;
  float square_rate = 0;
  float epsilon = 0;

  PADDLE_LITE_HOST_DEVICE bool keeps_mean() const {
    return kind == UpdateKind::kAdam || momentum != 0;
  }
  PADDLE_LITE_HOST_DEVICE bool keeps_square() const { return kind != UpdateKind::kSgd; }
};

// The settings that change with each step.
struct StepRates {
  float learning_rate = 0;
  float mean_correction = 1;  // Adam's 1 / (1 - beta1^step).
  float root_correction = 1;  // Adam's 1 / sqrt(1 - beta2^step).

  PADDLE_LITE_HOST_DEVICE StepRates ScaledBy(float scale) const {
    return {learning_rate * scale, mean_correction, root_correction};
  }
};

// A parameter, with its gradient and the optimizer's state. All matrices are contiguous.
struct UpdateTarget {
  Matrix value;
  // Exactly one of the two. With sparse rows the update is lazy: other rows, and their state, stay.
  Matrix gradient;
  SparseRows sparse_gradient;
  Matrix mean;    // Like value, if the rule keeps_mean(): the momentum, or Adam's first moment.
  Matrix square;  // Like value, if the rule keeps_square().
  int32_t padding_row = kNoRow;  // Never changes, nor does its state.
  float rate_scale = 1;          // Multiplies the learning rate.
};

namespace op {

// scale = min(1, max_norm / (norm + 1e-6)), where the norm is that of all the gradients together.
struct ClipByNorm {
  std::span<const UpdateTarget> targets;
  float max_norm = 0;
  Matrix scale;  // 1 x 1.

  // NaN stays NaN.
  PADDLE_LITE_HOST_DEVICE float ScaleFor(double sum_of_squares) const {
    const double ratio = max_norm / (sqrt(sum_of_squares) + 1e-6);
    return ratio > 1 ? 1 : static_cast<float>(ratio);
  }
  void Check(Device device) const;
};

// Scales, clamps and decays each gradient, and applies the rule, all in one pass.
struct Update {
  UpdateRule rule;
  // 1 x 3: a StepRates. It is on the device so that a recorded step can be replayed with new rates.
  Matrix rates;
  Matrix gradient_scale;  // Optional; 1 x 1.
  // Optional; from TallyLoss. Once a loss was not finite nothing is updated, so that the host can
  // later find the cause with the weights of that step.
  Matrix first_bad_step;
  std::span<const UpdateTarget> targets;

  void Check(Device device) const;
};

using UpdateKernels = KernelFamily<ClipByNorm, Update>;

}  // namespace op

// Calls `body` with the kind as a compile-time constant, which keeps the choice out of loops.
template <typename Body>
PADDLE_LITE_HOST_DEVICE void WithUpdateKind(UpdateKind kind, const Body& body) {
  using enum UpdateKind;
  switch (kind) {
    case kSgd:
      return body(std::integral_constant<UpdateKind, kSgd>());
    case kAdagrad:
      return body(std::integral_constant<UpdateKind, kAdagrad>());
    case kRmsProp:
      return body(std::integral_constant<UpdateKind, kRmsProp>());
    case kAdam:
      return body(std::integral_constant<UpdateKind, kAdam>());
  }
}

}  // namespace paddle_lite
