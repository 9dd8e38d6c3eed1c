// Activations selected at run time inside a kernel's loop, so that the kernel is not compiled once
// per activation. The branch is always predicted, and the smooth activations cost far more than the
// function call that they take.

HWY_NOINLINE inline void ApplySmoothActivation(Activation activation, Real& x) {
  WithActivation(activation,
                 [&](auto chosen) HWY_ATTR { x = Activated<decltype(chosen)::value>(x); });
}

HWY_NOINLINE inline void ApplySmoothActivationGradient(Activation activation, const Real& kept,
                                                       Real& dy) {
  WithActivation(activation, [&](auto chosen) HWY_ATTR {
    dy = ActivationGradient<decltype(chosen)::value>(kept, dy);
  });
}

HWY_INLINE Real Activated(Activation activation, Real x) {
  if (HWY_LIKELY(activation == Activation::kRelu)) return Activated<Activation::kRelu>(x);
  if (HWY_LIKELY(activation == Activation::kNone)) return x;
  Real result = x;
  ApplySmoothActivation(activation, result);
  return result;
}

// `activation` must not be kNone.
HWY_INLINE Real ActivationGradient(Activation activation, Real kept, Real dy) {
  if (HWY_LIKELY(activation == Activation::kRelu))
    return ActivationGradient<Activation::kRelu>(kept, dy);
  const Real copy = kept;
  Real result = dy;
  ApplySmoothActivationGradient(activation, copy, result);
  return result;
}
