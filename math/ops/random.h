// Operations that draw random numbers. Element (row, col) of a matrix takes word col % 4 of
// DrawWords(key, step, row, col / 4).
#pragma once

#include <cstdint>

#include "math/kernel.h"
#include "math/matrix.h"
#include "math/sampling.h"

namespace paddle_lite {

struct RandomStream {
  uint64_t key = 0;
  // 1 x 1 int64. It is on the device so that a recorded step can be replayed with new numbers.
  Matrix step;
  // What Dropout and SampleIds count their rows from, for a matrix that is part of a larger batch.
  int64_t first_row = 0;
};

namespace op {

// y = bound * (2 ToUniform(word) - 1), at step 0.
struct FillUniform {
  uint64_t key = 0;
  float bound = 1;
  Matrix y;

  void Check(Device device) const;
};

// y = deviation * ToNormals(words 0 and 1, then 2 and 3), at step 0.
struct FillNormal {
  uint64_t key = 0;
  float deviation = 1;
  Matrix y;

  void Check(Device device) const;
};

// y = x * (ToUniform(word) < rate ? 0 : 1 / (1 - rate)). Run on a gradient with the same stream, it
// is its own backward, so no mask is stored.
struct Dropout {
  RandomStream random;
  float rate = 0;
  Matrix x;
  Destination y;

  void Check(Device device) const;
};

// For each row, the id that SampleRow picks with Draw64(key, step, row); and its failures.
struct SampleIds {
  RandomStream random;
  SamplingOptions options;
  Matrix weights;
  Matrix ids;  // One column of int32.

  void Check(Device device) const;
};

using RandomKernels = KernelFamily<FillUniform, FillNormal, Dropout, SampleIds>;

}  // namespace op
}  // namespace paddle_lite
