// Element-wise losses between a value and its target, with their derivatives. See all-inl.h.

struct LossAndSlope {
  Real loss;
  Real slope;
};

PADDLE_LITE_FORMULA LossAndSlope LossOfPair(op::PairLossKind kind, Real x, Real target) {
  if (kind == op::PairLossKind::kSquareError) {
    const Real error = x - target;
    return {error * error, 2.0F * error};
  }
  // Binary cross entropy with logits. Exp gets no positive argument, so large logits stay finite.
  const Real tail = Exp(-Abs(x));
  return {Select(x < 0.0F, 0.0F, x) - x * target + Log1p(tail),
          Select(x < 0.0F, tail, 1.0F) / (1.0F + tail) - target};
}
