// The formulas shared with the CPU, for floats and for quads (four floats).
#pragma once

#include <cmath>

#include "cuda/kernels/quad.cuh"
#include "math/backend.h"

#define PADDLE_LITE_FORMULA __device__ inline

namespace paddle_lite::gpu {

using Real = float;

PADDLE_LITE_FORMULA Real Select(bool condition, Real yes, Real no) { return condition ? yes : no; }
PADDLE_LITE_FORMULA Real Abs(Real x) { return fabsf(x); }
PADDLE_LITE_FORMULA Real Sqrt(Real x) { return sqrtf(x); }
PADDLE_LITE_FORMULA Real Exp(Real x) { return expf(x); }
PADDLE_LITE_FORMULA Real ExpOfNonPositive(Real x) { return expf(x); }
PADDLE_LITE_FORMULA Real Log1p(Real x) { return log1pf(x); }
PADDLE_LITE_FORMULA Real Tanh(Real x) { return tanhf(x); }
PADDLE_LITE_FORMULA Real Erfc(Real x) { return erfcf(x); }

#include "math/formulas/all-inl.h"

PADDLE_LITE_FORMULA Quad Exp(Quad x) {
  return EachLane([&](int lane) { return Exp(x[lane]); });
}

PADDLE_LITE_FORMULA Quad Standardize(const Standardizer& by, Quad x) {
  return EachLane([&](int lane) { return Standardize(by, x[lane]); });
}

// The activation is selected inside the kernel, so that each kernel is not compiled once per
// activation. That costs nothing: all threads take the same branch, and the kernels are
// memory-bound.
PADDLE_LITE_FORMULA Quad Activated(Activation activation, Quad x) {
  WithActivation(activation, [&](auto chosen) {
    for (float& value : x.lanes) value = Activated<decltype(chosen)::value>(value);
  });
  return x;
}

PADDLE_LITE_FORMULA Quad ActivationGradient(Activation activation, Quad kept, Quad dy) {
  WithActivation(activation, [&](auto chosen) {
    for (int lane = 0; lane < kLanes; ++lane) {
      dy[lane] = ActivationGradient<decltype(chosen)::value>(kept[lane], dy[lane]);
    }
  });
  return dy;
}

}  // namespace paddle_lite::gpu
