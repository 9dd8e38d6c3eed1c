// L2 normalisation, softmax, layer norm, RMS norm and weight norm.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/matrix.h"
#include "math/ops/inverse_std.h"
#include "math/ops/operation.h"

namespace paddle_lite::op {

// The value that L2Normalize stores in `norms`: the norm, negated if it was clamped to
// sqrt(epsilon). NaN stays NaN.
PADDLE_LITE_HOST_DEVICE inline double SignedNorm(double sum_of_squares, double epsilon) {
  return sum_of_squares < epsilon ? -sqrt(epsilon) : sqrt(sum_of_squares);
}

PADDLE_LITE_HOST_DEVICE inline double ReciprocalOrZero(double norm) {
  return norm == 0 ? 0 : 1 / fabs(norm);
}

inline void CheckInterleaving(const OperandCheck& check, const Matrix& rows, int64_t interleaved) {
  check.That(interleaved > 0 && rows.cols() % interleaved == 0,
             "the number of interleaved vectors should divide the number of columns");
}

// y = x / sqrt(max(sum(x^2), epsilon)) for each vector, with no overflow or underflow in the sum.
// With epsilon 0, a vector of zeros gives zeros.
struct L2Normalize {
  Matrix x;  // Float32 or float16.
  // The number of vectors interleaved in each row: element i of vector v is in column i *
  // interleaved + v. It is above 1 when normalising along an axis other than the last.
  int64_t interleaved = 1;
  float epsilon = 0;
  Matrix y;  // Has the type of x.
  // [rows, interleaved]. The divisor of each vector, negated if it was clamped by epsilon.
  Matrix norms;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x, x.dtype() == DType::kFloat16 ? DType::kFloat16 : DType::kFloat32);
    CheckInterleaving(check, x, interleaved);
    check.That(epsilon >= 0, "epsilon should not be negative");
    check.IsLike("y", y, x);
    check.Is("norms", norms, x.rows(), interleaved);
  }
};

// dx = (dy - y (y . dy)) / norm. If the norm was clamped, dx = dy / |norm|; if it is 0, dx = 0.
struct L2NormalizeBackward {
  Matrix y;
  Matrix norms;  // From L2Normalize. It has one column per interleaved vector.
  Matrix dy;
  Destination dx;

  void Check(const OperandCheck& check) const {
    check.Holds("y", y);
    check.Is("norms", norms, y.rows(), norms.cols());
    CheckInterleaving(check, y, norms.cols());
    check.IsLike("dy", dy, y);
    check.IsLike("dx", dx, y);
  }
};

// The softmax of each row.
struct Softmax {
  Matrix x;
  Matrix y;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.IsLike("y", y, x);
  }
};

struct SoftmaxBackward {
  Matrix y;
  Matrix dy;
  Destination dx;

  void Check(const OperandCheck& check) const {
    check.Holds("y", y);
    check.IsLike("dy", dy, y);
    check.IsLike("dx", dx, y);
  }
};

// y = (x - mean) / sqrt(variance + epsilon) * gain + bias, with each row's mean and variance. No
// finite input makes the mean or the variance overflow.
struct LayerNorm {
  Matrix x;
  Matrix gain;  // One row.
  Matrix bias;  // Optional; one row.
  float epsilon = 0;
  Matrix y;
  Matrix moments;        // Two columns: the mean, and EncodeInverseStd(variance + epsilon).
  bool centered = true;  // If false, the mean is taken as 0, which gives RMS norm.

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.That(x.cols() > 0, "a row should not be empty");
    check.Is("gain", gain, 1, x.cols());
    check.IsAbsentOrLike("bias", bias, gain);
    check.IsLike("y", y, x);
    check.Is("moments", moments, x.rows(), 2);
  }
};

// Each of the three gradients is optional.
struct LayerNormBackward {
  Matrix x;
  Matrix gain;
  Matrix moments;
  Matrix dy;
  Destination dx;
  Destination dgain;
  Destination dbias;
  bool centered = true;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.Is("gain", gain, 1, x.cols());
    check.Is("moments", moments, x.rows(), 2);
    check.IsLike("dy", dy, x);
    check.IsAbsentOrLike("dx", dx, x);
    check.IsAbsentOrLike("dgain", dgain, gain);
    check.IsAbsentOrLike("dbias", dbias, gain);
  }
};

inline void CheckGains(const OperandCheck& check, const Matrix& v, const Matrix& g,
                       const Matrix& norms) {
  check.Holds("v", v);
  check.Is("g", g, 1, g.cols() == 1 ? 1 : v.rows());
  check.IsLike("norms", norms, g);
}

// Computes the scales that turn the rows of v into the weight g v / |v|. A matrix product applies
// them in its epilogue, so the normalised weight is never stored.
struct WeightNorm {
  Matrix v;
  Matrix g;       // One row: a gain for each row of v, or one gain for all of v.
  Matrix norms;   // Shaped like g: the norm of each row of v, or of all of v.
  Matrix scales;  // One row: g / norm for each row of v, or 0 where the norm is 0.

  void Check(const OperandCheck& check) const {
    CheckGains(check, v, g, norms);
    check.Is("scales", scales, 1, v.rows());
  }
};

// Computes the gradients of v and g from the gradient of the weight. Both are 0 where the norm is
// 0.
struct WeightNormBackward {
  Matrix v;
  Matrix g;
  Matrix norms;
  Matrix dweight;
  Destination dv;  // May be dweight itself.
  Destination dg;

  // The gradient of one gain, and the coefficients of dv = of_dweight * dweight - of_v * v.
  struct Factors {
    float dg;
    float of_dweight;
    float of_v;
  };

  // `dot` is dweight . v, summed over the rows that share gain number `gain`.
  PADDLE_LITE_HOST_DEVICE Factors FactorsOf(int64_t gain, double dot) const {
    const double reciprocal = ReciprocalOrZero(norms.Row(0)[gain]);
    const double scale = g.Row(0)[gain] * reciprocal;
    return {static_cast<float>(dot * reciprocal), static_cast<float>(scale),
            static_cast<float>(scale * dot * reciprocal * reciprocal)};
  }

  void Check(const OperandCheck& check) const {
    CheckGains(check, v, g, norms);
    check.IsLike("dweight", dweight, v);
    check.IsLike("dv", dv, v);
    check.IsLike("dg", dg, g);
  }
};

// Undoes the normalisation of each row of `original`: y = x * sqrt(variance + epsilon) + mean, with
// the mean and the variance of that row.
struct Denormalize {
  Matrix x;
  Matrix original;  // It has as many rows as x, of any length.
  float epsilon = 0;
  Matrix moments;  // Two columns, which receive the mean and sqrt(variance + epsilon).
  Matrix y;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.Is("original", original, x.rows(), original.cols());
    check.That(original.cols() > 0, "a row of original should not be empty");
    check.Is("moments", moments, x.rows(), 2);
    check.IsLike("y", y, x);
  }
};

// The gradient of Denormalize with respect to `original`.
struct DenormalizeBackward {
  Matrix x;
  Matrix original;
  Matrix moments;
  Matrix dy;
  Destination doriginal;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.Is("original", original, x.rows(), original.cols());
    check.Is("moments", moments, x.rows(), 2);
    check.IsLike("dy", dy, x);
    check.IsLike("doriginal", doriginal, original);
  }
};

using NormKernels = KernelFamily<L2Normalize, L2NormalizeBackward, Softmax, SoftmaxBackward,
                                 LayerNorm, LayerNormBackward, WeightNorm, WeightNormBackward,
                                 Denormalize, DenormalizeBackward>;

}  // namespace paddle_lite::op
