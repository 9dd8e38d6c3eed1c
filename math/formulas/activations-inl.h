// The activations and their derivatives. See all-inl.h.

PADDLE_LITE_FORMULA Real Sigmoid(Real x) { return 1.0F / (1.0F + Exp(-x)); }

PADDLE_LITE_FORMULA Real NormalCdf(Real x) { return 0.5F * Erfc(x * -0.70710678F); }

PADDLE_LITE_FORMULA Real NormalDensity(Real x) {
  return 0.39894228F * ExpOfNonPositive(-0.5F * x * x);
}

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
  } else {
    return dy;
  }
}
