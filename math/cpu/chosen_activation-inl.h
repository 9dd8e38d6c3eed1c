// Activations that are chosen inside a kernel's loop, which spares compiling that six times. The
// branch is always foreseen, and those that take a call cost far more than the call.

HWY_NOINLINE inline void ActivateSmoothly(Activation activation, Real& x) {
  WithActivation(activation,
                 [&](auto chosen) HWY_ATTR { x = Activated<decltype(chosen)::value>(x); });
}

HWY_NOINLINE inline void TakeBackSmoothly(Activation activation, const Real& kept, Real& dy) {
  WithActivation(activation, [&](auto chosen) HWY_ATTR {
    dy = ActivationGradient<decltype(chosen)::value>(kept, dy);
  });
}

HWY_INLINE Real Activated(Activation activation, Real x) {
  if (HWY_LIKELY(activation == Activation::kRelu)) return Activated<Activation::kRelu>(x);
  if (HWY_LIKELY(activation == Activation::kNone)) return x;
  Real result = x;
  ActivateSmoothly(activation, result);
  return result;
}

// `activation` is not kNone.
HWY_INLINE Real ActivationGradient(Activation activation, Real kept, Real dy) {
  if (HWY_LIKELY(activation == Activation::kRelu))
    return ActivationGradient<Activation::kRelu>(kept, dy);
  const Real copy = kept;
  Real result = dy;
  TakeBackSmoothly(activation, copy, result);
  return result;
}
