// Operations that normalise vectors.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/kernel.h"
#include "math/matrix.h"

namespace paddle_lite::op {

// The norm as L2Normalize reports it. NaN stays NaN.
PADDLE_LITE_HOST_DEVICE inline double SignedNorm(double sum_of_squares, double epsilon) {
  return sum_of_squares < epsilon ? -sqrt(epsilon) : sqrt(sum_of_squares);
}

PADDLE_LITE_HOST_DEVICE inline double ReciprocalOrZero(double norm) {
  return norm == 0 ? 0 : 1 / fabs(norm);
}

// y = x / sqrt(max(sum(x^2), epsilon)) for each vector, with no overflow or underflow in the sum.
// With epsilon 0, a vector of zeros gives zeros.
struct L2Normalize {
  Matrix x;  // Float32 or float16.
  // Each row interleaves this many vectors: element i of vector v is at i * interleaved + v. That
  // is how the vectors along any axis but the last lie in memory.
  int64_t interleaved = 1;
  float epsilon = 0;
  Matrix y;  // Of x's type.
  // rows x interleaved. What each vector was divided by, negated where epsilon decided it.
  Matrix norms;

  void Check(Device device) const;
};

// dx = (dy - y (y . dy)) / norm; dy / -norm where the norm is negative; 0 where it is 0.
struct L2NormalizeBackward {
  Matrix y;
  Matrix norms;  // Its columns tell how many vectors a row interleaves.
  Matrix dy;
  Destination dx;

  void Check(Device device) const;
};

// Of each row.
struct Softmax {
  Matrix x;
  Matrix y;

  void Check(Device device) const;
};

struct SoftmaxBackward {
  Matrix y;
  Matrix dy;
  Destination dx;

  void Check(Device device) const;
};

// y = (x - mean) / sqrt(variance + epsilon) * gain + bias, with each row's mean and variance.
struct LayerNorm {
  Matrix x;
  Matrix gain;  // One row.
  Matrix bias;  // Optional; one row.
  float epsilon = 0;
  Matrix y;
  Matrix moments;        // Two columns: the mean, and 1 / sqrt(variance + epsilon).
  bool centered = true;  // If not, the mean is taken as 0, which gives RMS norm.

  void Check(Device device) const;
};

// Each of the three results is optional.
struct LayerNormBackward {
  Matrix x;
  Matrix gain;
  Matrix moments;
  Matrix dy;
  Destination dx;
  Destination dgain;
  Destination dbias;
  bool centered = true;

  void Check(Device device) const;
};

// The factors that turn the rows of v into the weight g v / |v|. A product takes them as its
// epilogue's scales, so that the weight itself is never stored.
struct WeightNorm {
  Matrix v;
  Matrix g;       // One row: a gain for each row of v, or one gain for all of v.
  Matrix norms;   // Like g: the norm of each row of v, or of all of v.
  Matrix scales;  // One row: g / norm for each row of v, or 0 where the norm is 0.

  void Check(Device device) const;
};

// From the gradient of the weight to those of v and g. Both are 0 where the norm is 0.
struct WeightNormBackward {
  Matrix v;
  Matrix g;
  Matrix norms;
  Matrix dweight;
  Destination dv;  // May be dweight itself.
  Destination dg;

  // dv = of_dweight * dweight - of_v * v
  struct Factors {
    float dg;
    float of_dweight;
    float of_v;
  };

  // `dot` is dweight . v, over everything that gain number `gain` covers.
  PADDLE_LITE_HOST_DEVICE Factors FactorsOf(int64_t gain, double dot) const {
    const double reciprocal = ReciprocalOrZero(norms.Row(0)[gain]);
    const double scale = g.Row(0)[gain] * reciprocal;
    return {static_cast<float>(dot * reciprocal), static_cast<float>(scale),
            static_cast<float>(scale * dot * reciprocal * reciprocal)};
  }

  void Check(Device device) const;
};

using NormKernels = KernelFamily<L2Normalize, L2NormalizeBackward, Softmax, SoftmaxBackward,
                                 LayerNorm, LayerNormBackward, WeightNorm, WeightNormBackward>;

}  // namespace paddle_lite::op
