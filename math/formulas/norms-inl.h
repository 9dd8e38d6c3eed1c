// The gradient of L2Normalize for one element. See all-inl.h.

PADDLE_LITE_FORMULA Real NormalizeGradient(Real y, Real dy, Real y_dot_dy, Real norm) {
  const Real along_y = Select(norm < 0.0F, 0.0F, y * y_dot_dy);
  return Select(Abs(norm) <= 0.0F, 0.0F, (dy - along_y) / Abs(norm));
}
