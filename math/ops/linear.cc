#include "math/ops/linear.h"

#include "math/ops/operand_check.h"

namespace paddle_lite::op {

void Gemm::Check(Device device) const {
  const OperandCheck check("Gemm", device);
  const int64_t rows = transpose_a ? a.cols() : a.rows();
  const int64_t cols = transpose_b ? b.rows() : b.cols();
  check.Holds("a", a);
  check.Is("b", b, transpose_b ? cols : depth(), transpose_b ? depth() : cols,
           b.is_packed() ? DType::kPacked : DType::kFloat32);
  const bool suits_cublas = device == Device::kGpu && b.packing().IsPlainBf16();
  check.That(
      !b.is_packed() || ((b.packing().panel_rows == kPanelRows || suits_cublas) && !transpose_a),
      "a packed b should be packed for products, and a should not be transposed");
  check.Is("c", c, rows, cols);
  check.IsAbsentOr("scales", epilogue.scales, 1, cols);
  check.IsAbsentOr("bias", epilogue.bias, 1, cols);
  check.IsAbsentOrLike("preactivation", epilogue.preactivation, c);
}

void EpilogueBackward::Check(Device device) const {
  const OperandCheck check("EpilogueBackward", device);
  check.Holds("dy", dy);
  if (activation != Activation::kNone) check.IsLike("kept", kept, dy);
  check.IsAbsentOr("dbias", dbias, 1, dy.cols());
}

void RowDot::Check(Device device) const {
  const OperandCheck check("RowDot", device);
  check.Holds("a", a);
  check.IsLike("b", b, a);
  check.Is("y", y, a.rows(), 1);
}

}  // namespace paddle_lite::op
