// Matrix products.
#pragma once

#include <cstdint>

#include "math/activation.h"
#include "math/matrix.h"
#include "math/ops/operation.h"

namespace paddle_lite::op {

// The element-wise work that is fused into a matrix product or a convolution: activation(sum *
// scale + bias).
struct Epilogue {
  Matrix scales;  // Optional; one row.
  Matrix bias;    // Optional; one row.
  Activation activation = Activation::kNone;
  Matrix preactivation;  // Optional; receives the activation's input.

  bool empty() const {
    return !scales && !bias && activation == Activation::kNone && !preactivation;
  }
};

// The matrix product c = a b, where a, b or both may be transposed. If it adds to c, the epilogue
// applies to that sum.
//
// b may be a weight that is packed for products, and a is then not transposed. With a quantised and
// transposed b, a back end may round each group of a's rows to int8 (see weight_format.h).
struct Gemm {
  Matrix a;
  bool transpose_a = false;
  Matrix b;
  bool transpose_b = false;
  Destination c;
  Epilogue epilogue;
  // Whether b is a transposed weight that is not being trained, as any packed one is. On the CPU,
  // a row of c then has the same bits whatever the other rows and the number of threads.
  bool constant_b = false;

  // The inner dimension of the product (K, in BLAS terms).
  int64_t depth() const { return transpose_a ? a.rows() : a.cols(); }
  void Check(const OperandCheck& check) const {
    const int64_t rows = transpose_a ? a.cols() : a.rows();
    const int64_t cols = transpose_b ? b.rows() : b.cols();
    check.Holds("a", a);
    check.Is("b", b, transpose_b ? cols : depth(), transpose_b ? depth() : cols,
             b.is_packed() ? DType::kPacked : DType::kFloat32);
    const bool suits_cublas = check.device() == Device::kGpu && b.packing().IsPlainBf16();
    check.That(
        !b.is_packed() || ((b.packing().panel_rows == kPanelRows || suits_cublas) && !transpose_a),
        "a packed b should be packed for products, and a should not be transposed");
    check.Is("c", c, rows, cols);
    check.IsAbsentOr("scales", epilogue.scales, 1, cols);
    check.IsAbsentOr("bias", epilogue.bias, 1, cols);
    check.IsAbsentOrLike("preactivation", epilogue.preactivation, c);
  }
};

// Backpropagates dy through an epilogue's activation, in place, and sums its rows into dbias.
struct EpilogueBackward {
  Activation activation = Activation::kNone;
  // The preactivation if SlopeNeedsInput(activation), or else the output. Unused for kNone.
  Matrix kept;
  Matrix dy;
  Destination dbias;  // Optional; one row.

  void Check(const OperandCheck& check) const {
    check.Holds("dy", dy);
    if (activation != Activation::kNone) check.IsLike("kept", kept, dy);
    check.IsAbsentOr("dbias", dbias, 1, dy.cols());
  }
};

// The dot product of each row of a with the same row of b.
struct RowDot {
  Matrix a;
  Matrix b;
  Matrix y;  // One column.

  void Check(const OperandCheck& check) const {
    check.Holds("a", a);
    check.IsLike("b", b, a);
    check.Is("y", y, a.rows(), 1);
  }
};

using LinearKernels = KernelFamily<Gemm, EpilogueBackward, RowDot>;

}  // namespace paddle_lite::op
