// Optimizer steps and gradient clipping. The formulas are in math/formulas/update_rules-inl.h.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>

#include "math/matrix.h"
#include "math/ops/operation.h"
#include "math/ops/table.h"

namespace paddle_lite {

enum class UpdateKind : uint8_t { kSgd, kAdagrad, kRmsProp, kAdam };

// The optimizer's settings that are fixed for a run. Each rule matches its PyTorch namesake.
struct UpdateRule {
  UpdateKind kind = UpdateKind::kSgd;
  float clip_value = INFINITY;  // Each gradient element is clamped to ±clip_value.
  float weight_decay = 0;       // L2 penalty: gradient += weight_decay * weight.
  float decoupled_decay = 0;    // AdamW's weight decay, applied directly to the weight.
  float momentum = 0;           // For sgd and rmsprop.
  bool nesterov = false;        // For sgd.
  // 1 - beta1, and 1 - beta2 (or RMSprop's 1 - alpha). They are stored as complements because a
  // float holds 0.001 far more exactly than the result of 1 - 0.999F.
  float mean_rate = 0;
  float square_rate = 0;
  float epsilon = 0;

  PADDLE_LITE_HOST_DEVICE bool keeps_mean() const {
    return kind == UpdateKind::kAdam || momentum != 0;
  }
  PADDLE_LITE_HOST_DEVICE bool keeps_square() const { return kind != UpdateKind::kSgd; }
};

// The optimizer's settings that change with each step.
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
  // Exactly one of the two gradients is present. A sparse gradient gives a lazy update: all other
  // rows and their state are left unchanged.
  Matrix gradient;
  SparseRows sparse_gradient;
  Matrix mean;    // If the rule keeps_mean(): the momentum buffer, or Adam's first moment.
  Matrix square;  // If the rule keeps_square(): the running mean or sum of squared gradients.
  int32_t padding_row = kNoRow;  // This row and its state are never updated.
  float rate_scale = 1;          // Multiplies the learning rate.

  void Check(const op::OperandCheck& check) const {
    check.Holds("value", value);
    if (sparse_gradient.values) {
      check.That(!gradient, "a target should have a dense or a sparse gradient, not both");
      sparse_gradient.Check(check, value.cols());
    } else {
      check.IsLike("gradient", gradient, value);
    }
    check.That(value.contiguous() && gradient.contiguous() && sparse_gradient.values.contiguous() &&
                   mean.contiguous() && square.contiguous(),
               "a target's matrices should be contiguous");
  }
};

namespace op {

// The factor of clip_grad_norm_: scale = min(1, max_norm / (norm + 1e-6)), where the norm is taken
// over all the gradients together.
struct ClipByNorm {
  std::span<const UpdateTarget> targets;
  float max_norm = 0;
  Matrix scale;  // 1 x 1.
  // Optional; 1 x 1 float64. Receives the squared norm, for ranks that each have some gradients.
  Matrix squared_norm;

  // NaN stays NaN.
  PADDLE_LITE_HOST_DEVICE float ScaleFor(double sum_of_squares) const {
    const double ratio = max_norm / (sqrt(sum_of_squares) + 1e-6);
    return ratio > 1 ? 1 : static_cast<float>(ratio);
  }

  void Check(const OperandCheck& check) const {
    for (const UpdateTarget& target : targets) target.Check(check);
    check.Is("scale", scale, 1, 1);
    check.IsAbsentOr("squared_norm", squared_norm, 1, 1, DType::kFloat64);
  }
};

// A fused optimizer step: scales and clamps each gradient, applies weight decay, and updates the
// parameter, all in one pass over memory.
struct Update {
  UpdateRule rule;
  // 1 x 3: a StepRates. It is in device memory so that a replayed CUDA graph sees new rates.
  Matrix rates;
  Matrix gradient_scale;  // Optional; 1 x 1.
  // Optional; from TallyLoss. After a loss that was not finite, nothing is updated, so the host can
  // later look for the cause with the weights of that step.
  Matrix first_bad_step;
  std::span<const UpdateTarget> targets;

  void Check(const OperandCheck& check) const {
    check.Is("rates", rates, 1, sizeof(StepRates) / sizeof(float));
    check.IsAbsentOr("gradient_scale", gradient_scale, 1, 1);
    check.IsAbsentOr("first_bad_step", first_bad_step, 1, 1, DType::kInt64);
    for (const UpdateTarget& target : targets) {
      target.Check(check);
      if (rule.keeps_mean()) check.IsLike("mean", target.mean, target.value);
      if (rule.keeps_square()) check.IsLike("square", target.square, target.value);
    }
  }
};

using UpdateKernels = KernelFamily<ClipByNorm, Update>;

}  // namespace op

// Calls `body` with the kind as a compile-time constant, so that inner loops do not branch.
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
