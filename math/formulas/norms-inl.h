// Element-wise parts of the normalisations. See all-inl.h.

// Any floats that are multiplied by this can be squared and summed without overflow.
inline constexpr float kSafeToSquareScale = 0x1p-80F;

// The gradient of L2Normalize for one element.
PADDLE_LITE_FORMULA Real NormalizeGradient(Real y, Real dy, Real y_dot_dy, Real norm) {
  const Real along_y = Select(norm < 0.0F, 0.0F, y * y_dot_dy);
  return Select(Abs(norm) <= 0.0F, 0.0F, (dy - along_y) / Abs(norm));
}

// Whether a mean and a variance that were summed in float can be used. They cannot if the squares
// may have overflowed, or if the variance is so small that it may be the mean's rounding error.
PADDLE_LITE_FORMULA bool AreFloatMomentsAccurate(float mean, float variance) {
  return variance < 1e36F && variance >= 1e-10F * mean * mean;
}

// Computes (x - mean) / std without overflow, for layer norm and batch norm.
struct Standardizer {
  Real prescale;  // 1, or op::kHugeValueScale.
  Real scaled_mean;
  Real scaled_inverse_std;
};

// `encoded_inverse_std` comes from op::EncodeInverseStd.
PADDLE_LITE_FORMULA Standardizer MakeStandardizer(Real mean, Real encoded_inverse_std) {
  const Real prescale = Select(encoded_inverse_std < 0.0F, op::kHugeValueScale, 1.0F);
  return {prescale, mean * prescale, Abs(encoded_inverse_std)};
}

PADDLE_LITE_FORMULA Real Standardize(const Standardizer& by, Real x) {
  return (x * by.prescale - by.scaled_mean) * by.scaled_inverse_std;
}

PADDLE_LITE_FORMULA Real InverseStd(const Standardizer& by) {
  return by.scaled_inverse_std * by.prescale;
}
