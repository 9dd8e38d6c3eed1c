// Matrix products.
#pragma once

#include <cstdint>

#include "math/activation.h"
#include "math/kernel.h"
#include "math/matrix.h"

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
  void Check(Device device) const;
};

// Backpropagates dy through an epilogue's activation, in place, and sums its rows into dbias.
struct EpilogueBackward {
  Activation activation = Activation::kNone;
  // The preactivation if SlopeNeedsInput(activation), or else the output. Unused for kNone.
  Matrix kept;
  Matrix dy;
  Destination dbias;  // Optional; one row.

  void Check(Device device) const;
};

// The dot product of each row of a with the same row of b.
struct RowDot {
  Matrix a;
  Matrix b;
  Matrix y;  // One column.

  void Check(Device device) const;
};

using LinearKernels = KernelFamily<Gemm, EpilogueBackward, RowDot>;

}  // namespace paddle_lite::op
