// Real is a SIMD vector of floats with the operators and functions of a float. Included by
// simd-inl.h.

using Tag = hn::ScalableTag<float>;
inline constexpr int64_t kLanes = hn::MaxLanes(Tag());

struct Real {
  Real() = default;
  // NOLINTBEGIN(google-explicit-constructor): formulas mix vectors and constants freely.
  HWY_INLINE Real(float value) : lanes(hn::Set(Tag(), value)) {}
  HWY_INLINE Real(hn::Vec<Tag> vector) : lanes(vector) {}
  // NOLINTEND(google-explicit-constructor)

  hn::Vec<Tag> lanes;
};

using Condition = hn::Mask<Tag>;

HWY_INLINE Real operator+(Real a, Real b) { return hn::Add(a.lanes, b.lanes); }
HWY_INLINE Real operator-(Real a, Real b) { return hn::Sub(a.lanes, b.lanes); }
HWY_INLINE Real operator*(Real a, Real b) { return hn::Mul(a.lanes, b.lanes); }
HWY_INLINE Real operator/(Real a, Real b) { return hn::Div(a.lanes, b.lanes); }
HWY_INLINE Real operator-(Real x) { return hn::Neg(x.lanes); }
HWY_INLINE Condition operator<(Real a, Real b) { return hn::Lt(a.lanes, b.lanes); }
HWY_INLINE Condition operator<=(Real a, Real b) { return hn::Le(a.lanes, b.lanes); }

HWY_INLINE Real Select(Condition condition, Real yes, Real no) {
  return hn::IfThenElse(condition, yes.lanes, no.lanes);
}
HWY_INLINE Real MulAdd(Real a, Real b, Real c) { return hn::MulAdd(a.lanes, b.lanes, c.lanes); }
HWY_INLINE Real Abs(Real x) { return hn::Abs(x.lanes); }
HWY_INLINE Real Sqrt(Real x) { return hn::Sqrt(x.lanes); }
HWY_INLINE Real Log1p(Real x) { return hn::Log1p(Tag(), x.lanes); }

HWY_INLINE float SumOfLanes(Real x) { return hn::GetLane(hn::SumOfLanes(Tag(), x.lanes)); }
HWY_INLINE float MaxOfLanes(Real x) { return hn::GetLane(hn::MaxOfLanes(Tag(), x.lanes)); }

// Evaluates a polynomial by Horner's rule. The coefficients start with the constant term.
template <typename... Rest>
HWY_INLINE Real Polynomial([[maybe_unused]] Real x, float constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return constant;
  } else {
    return MulAdd(Polynomial(x, rest...), x, constant);
  }
}

// Highway's Exp is not used because it gives 0 for NaN and for large arguments.
HWY_INLINE Real Exp(Real x) {
  const hn::RebindToSigned<Tag> integers;
  const auto power_of_two = [integers](auto exponent) HWY_ATTR {
    return Real(hn::BitCast(Tag(), hn::ShiftLeft<23>(hn::Add(exponent, hn::Set(integers, 127)))));
  };
  // Past these bounds the result is 0 or infinity anyway.
  x = Select(x < -104.0F, -104.0F, Select(89.0F < x, 89.0F, x));
  // e^x = 2^n e^r, where r = x - n ln 2 is small. ln 2 is split in two so that n times the first
  // part is exact.
  const auto n = hn::NearestInt((x * 1.44269504F).lanes);
  const Real n_real = hn::ConvertTo(Tag(), n);
  const Real r = MulAdd(n_real, -1.42860677e-6F, MulAdd(n_real, -0.693145752F, x));
  const Real series =
      Polynomial(r, 1.0F, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
  // 2^n is applied in two halves, because it may be out of a float's range when the result is not.
  const auto half = hn::ShiftRight<1>(n);
  return series * power_of_two(half) * power_of_two(hn::Sub(n, half));
}

// 2^x, for x below 127. Results below 2^-126 are 0, and NaN stays NaN.
HWY_INLINE Real Exp2(Real x) {
  // Adding this rounds x to an integer n, and leaves the biased exponent of 2^n in the lowest bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  const Real rounded = x + kRounder;
  const Real fraction = x - (rounded - kRounder);
  // A minimax fit of 2^fraction, whose relative error is below 1e-7.
  const Real series = Polynomial(fraction, 1.0F, 0.693147004F, 0.240222424F, 0.0555073358F,
                                 0.00967151765F, 0.00132647424F);
  const auto bits = hn::BitCast(hn::RebindToSigned<Tag>(), rounded.lanes);
  return Select(x < -126.0F, 0.0F, series * hn::BitCast(Tag(), hn::ShiftLeft<23>(bits)));
}

// A faster Exp for arguments up to about 0, such as a softmax's shifted scores. Its absolute error
// is below 2e-7.
HWY_INLINE Real ExpOfNonPositive(Real x) { return Exp2(x * 1.44269504F); }

HWY_INLINE Real Tanh(Real x) {
  // Near 0 the closed form loses digits to cancellation, so the Taylor series is used there.
  const Real series = x * Polynomial(x * x, 1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315, 62.0F / 2835);
  const Real small = Exp2(Abs(x) * -2.88539008F);  // e^(-2 |x|)
  const Real size = (1.0F - small) / (1.0F + small);
  return Select(Abs(x) < 0.25F, series, hn::CopySignToAbs(size.lanes, x.lanes));
}

// The polynomial is a minimax fit of log2(erfc(x)), weighted for the absolute error of erfc, which
// is below 2e-7. It keeps falling beyond the range that was fitted, so large arguments give 0.
HWY_INLINE Real Erfc(Real x) {
  const Real size = Abs(x);
  const Real tail =
      Exp2(size * Polynomial(size, -1.6279099F, -0.918396533F, -0.148580283F, 0.0284786969F,
                             -0.00104033935F, -0.00132238492F, 0.000392718241F, -3.87989166e-05F));
  return Select(x < 0.0F, 2.0F - tail, tail);
}
