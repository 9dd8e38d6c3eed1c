// Operations that draw random numbers. Element (row, col) of a matrix uses word col % 4 of
// DrawWords(key, step, row, col / 4).
#pragma once

#include <cstdint>

#include "math/matrix.h"
#include "math/ops/operation.h"
#include "math/sampling.h"

namespace paddle_lite {

struct RandomStream {
  uint64_t key = 0;
  // The step number, 1 x 1 int64. It is in device memory so that a replayed CUDA graph draws new
  // numbers.
  Matrix step;
  // The index of the matrix's first row within the whole batch, if ranks share the batch. Dropout
  // and SampleIds add it to their row numbers.
  int64_t first_row = 0;
};

namespace op {

// Fills y uniformly from (-bound, bound): y = bound * (2 ToUniform(word) - 1), drawn at step 0.
struct FillUniform {
  uint64_t key = 0;
  float bound = 1;
  Matrix y;

  void Check(const OperandCheck& check) const { check.Holds("y", y); }
};

// Fills y from a normal distribution: y = deviation * ToNormals(words), drawn at step 0 from words
// 0 and 1 and then words 2 and 3.
struct FillNormal {
  uint64_t key = 0;
  float deviation = 1;
  Matrix y;
  // Row i of y gets the values of row first_row + i * row_step of a larger matrix.
  int64_t first_row = 0;
  int64_t row_step = 1;

  void Check(const OperandCheck& check) const { check.Holds("y", y); }
};

// y = x * (ToUniform(word) < rate ? 0 : 1 / (1 - rate)). The backward pass is the same operation on
// the gradient with the same stream, so no mask is stored.
struct Dropout {
  RandomStream random;
  float rate = 0;
  Matrix x;
  Destination y;

  void Check(const OperandCheck& check) const {
    check.Is("step", random.step, 1, 1, DType::kInt64);
    check.That(rate >= 0 && rate < 1, "rate should be at least 0 and below 1");
    check.Holds("x", x);
    check.IsLike("y", y, x);
  }
};

// Samples one id per row, as SampleRow does with Draw64(key, step, row), and fails as it does.
struct SampleIds {
  RandomStream random;
  SamplingOptions options;
  Matrix weights;
  Matrix ids;  // One column of int32.

  void Check(const OperandCheck& check) const {
    check.Is("step", random.step, 1, 1, DType::kInt64);
    check.That(options.temperature >= 0 && options.top_k >= 0 && options.top_p > 0,
               "temperature and top_k should not be negative, and top_p should be above 0");
    check.Holds("weights", weights);
    check.That(weights.cols() > 0 && weights.cols() <= INT32_MAX,
               "a row should have 1 to 2^31 - 1 weights");
    check.Is("ids", ids, weights.rows(), 1, DType::kInt32);
  }
};

using RandomKernels = KernelFamily<FillUniform, FillNormal, Dropout, SampleIds>;

}  // namespace op
}  // namespace paddle_lite
