// Losses on one value and its target. See all-inl.h.

struct LossAndSlope {
  Real loss;
  Real slope;
};

PADDLE_LITE_FORMULA LossAndSlope LossOfPair(op::PairLossKind kind, Real x, Real target) {
  if (kind == op::PairLossKind::kSquareError) {
    const Real error = x - target;
    return {error * error, 2.0F * error};
  }
  // Only the exponential of a number below zero is taken, so that large logits stay finite.
  const Real tail = Exp(-Abs(x));
  return {Select(x < 0.0F, 0.0F, x) - x * target + Log1p(tail),
          Select(x < 0.0F, tail, 1.0F) / (1.0F + tail) - target};
}
