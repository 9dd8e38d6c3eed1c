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

// The matrix product c = a b, where a, b or both may be transposed. A product with an epilogue must
// overwrite c, not add to it.
struct Gemm {
  Matrix a;
  bool transpose_a = false;
  Matrix b;
  bool transpose_b = false;
  Destination c;
  Epilogue epilogue;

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
