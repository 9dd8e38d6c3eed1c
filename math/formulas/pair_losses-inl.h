// Element-wise losses between a value and its target, with their derivatives. See all-inl.h.

struct LossAndSlope {
  Real loss;
  Real slope;
};

PADDLE_LITE_FORMULA LossAndSlope LossOfPair(op::PairLossKind kind, Real x, Real target,
                                            Real setting) {
  const Real error = x - target;
  if (kind == op::PairLossKind::kSquareError) return {error * error, 2.0F * error};
  if (kind == op::PairLossKind::kHuber) {
    const Real slope = Select(error < -setting, -setting, Select(setting < error, setting, error));
    return {slope * (error - 0.5F * slope), slope};
  }
  if (kind != op::PairLossKind::kSigmoidCrossEntropy) {
    // Both are two straight lines that meet at an error of 0, where the slope counts as 0.
    const bool is_quantile = kind == op::PairLossKind::kQuantile;
    const Real one = 1.0F;
    const Real below = -(is_quantile ? setting : one);
    const Real above = is_quantile ? one - setting : one;
    const Real slope = Select(error < 0.0F, below, Select(0.0F < error, above, 0.0F));
    return {slope * error, slope};
  }
  // Binary cross entropy with logits. Exp gets no positive argument, so large logits stay finite.
  const Real tail = Exp(-Abs(x));
  return {Select(x < 0.0F, 0.0F, x) - x * target + Log1p(tail),
          Select(x < 0.0F, tail, 1.0F) / (1.0F + tail) - target};
}
