// Matrix products.
#pragma once

#include <cstdint>

#include "math/activation.h"
#include "math/kernel.h"
#include "math/matrix.h"

namespace paddle_lite::op {

// What a product does to each result before storing it: activation(sum * scale + bias).
struct Epilogue {
  Matrix scales;  // Optional; one row.
  Matrix bias;    // Optional; one row.
  Activation activation = Activation::kNone;
  Matrix preactivation;  // Optional; receives what the activation was given.

  bool empty() const {
    return !scales && !bias && activation == Activation::kNone && !preactivation;
  }
};

// c = a b, where either factor may be transposed. With an epilogue, c must be overwritten.
struct Gemm {
  Matrix a;
  bool transpose_a = false;
  Matrix b;
  bool transpose_b = false;
  Destination c;
  Epilogue epilogue;

  // The length of each sum.
  int64_t depth() const { return transpose_a ? a.rows() : a.cols(); }
  void Check(Device device) const;
};

// Takes a gradient back through an epilogue's activation, in place, and sums its rows for the bias.
struct EpilogueBackward {
  Activation activation = Activation::kNone;
  // The preactivation if SlopeNeedsInput(activation), or else the result. Not read for kNone.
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
