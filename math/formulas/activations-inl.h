// The activations and their derivatives. See all-inl.h.

PADDLE_LITE_FORMULA Real Sigmoid(Real x) {
  const Real small = ExpOfNonPositive(-Abs(x));
  return Select(x < 0.0F, small, 1.0F) / (1.0F + small);
}

PADDLE_LITE_FORMULA Real NormalCdf(Real x) { return 0.5F * Erfc(x * -0.70710678F); }

PADDLE_LITE_FORMULA Real NormalDensity(Real x) {
  return 0.39894228F * ExpOfNonPositive(-0.5F * x * x);
}

// GELU's tanh approximation is x (1 + tanh(u)) / 2, which equals x sigmoid(2 u). This is 2 u.
PADDLE_LITE_FORMULA Real GeluTanhLogit(Real x) { return x * (1.59576912F + 0.0713548163F * x * x); }

template <Activation kActivation>
PADDLE_LITE_FORMULA Real Activated(Real x) {
  if constexpr (kActivation == Activation::kRelu) {
    return Select(x < 0.0F, 0.0F, x);
  } else if constexpr (kActivation == Activation::kSigmoid) {
    return Sigmoid(x);
  } else if constexpr (kActivation == Activation::kTanh) {
    return Tanh(x);
  } else if constexpr (kActivation == Activation::kGelu) {
    return x * NormalCdf(x);
  } else if constexpr (kActivation == Activation::kSilu) {
    return x * Sigmoid(x);
  } else if constexpr (kActivation == Activation::kGeluTanh) {
    return x * Sigmoid(GeluTanhLogit(x));
  } else {
    return x;
  }
}

// `kept` is the activation's input if SlopeNeedsInput(kActivation), or else its output.
template <Activation kActivation>
PADDLE_LITE_FORMULA Real ActivationGradient([[maybe_unused]] Real kept, Real dy) {
  if constexpr (kActivation == Activation::kRelu) {
    return Select(kept <= 0.0F, 0.0F, dy);
  } else if constexpr (kActivation == Activation::kSigmoid) {
    return dy * kept * (1.0F - kept);
  } else if constexpr (kActivation == Activation::kTanh) {
    return dy * (1.0F - kept * kept);
  } else if constexpr (kActivation == Activation::kGelu) {
    return dy * (NormalCdf(kept) + kept * NormalDensity(kept));
  } else if constexpr (kActivation == Activation::kSilu) {
    const Real gate = Sigmoid(kept);
    return dy * gate * (1.0F + kept * (1.0F - gate));
  } else if constexpr (kActivation == Activation::kGeluTanh) {
    const Real gate = Sigmoid(GeluTanhLogit(kept));
    // Far from 0 this is 0. It is multiplied in first, so that no power of the input overflows.
    const Real bend = gate * (1.0F - gate) * kept;
    return dy * (gate + bend * 1.59576912F + bend * kept * kept * 0.214064449F);
  } else {
    return dy;
  }
}
