// Element-wise operations. They can run in place: the output may be an input of the same shape. In
// all of math/ops, a matrix is float32 unless a comment says otherwise.
#pragma once

#include "math/activation.h"
#include "math/kernel.h"
#include "math/matrix.h"

namespace paddle_lite::op {

struct Fill {
  float value = 0;
  Matrix y;

  void Check(Device device) const;
};

struct Copy {
  Matrix x;
  Destination y;

  void Check(Device device) const;
};

struct Add {
  Matrix a;
  Matrix b;
  Matrix y;

  void Check(Device device) const;
};

struct Multiply {
  Matrix a;
  Matrix b;  // Shaped like a, or a single row or column that is broadcast.
  Destination y;

  void Check(Device device) const;
};

struct Activate {
  Activation activation = Activation::kNone;
  Matrix x;
  Matrix y;

  void Check(Device device) const;
};

struct ActivateBackward {
  Activation activation = Activation::kNone;
  Matrix kept;  // Activate's x if SlopeNeedsInput(activation), or else its y.
  Matrix dy;
  Destination dx;

  void Check(Device device) const;
};

using ElementwiseKernels = KernelFamily<Fill, Copy, Add, Multiply, Activate, ActivateBackward>;

}  // namespace paddle_lite::op
