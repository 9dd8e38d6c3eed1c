// Operations along the time axis of sequences. A step is one time step (token), stored as one row.
#pragma once

#include <cstdint>

#include "math/ops/operation.h"
#include "math/sequences.h"

namespace paddle_lite {

enum class StepPooling : uint8_t { kMean, kSum, kMax, kFirst, kLast };

// The kernel of a 1D convolution. A tap is one position in the kernel.
struct Taps {
  int64_t count = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // The left padding: how many steps the first tap lies before the output.

  PADDLE_LITE_HOST_DEVICE int64_t Offset(int64_t tap) const { return tap * dilation - before; }
};

namespace op {

// Adds position embeddings: step i of each sequence gets row `past + i` of the table.
struct AddPositions {
  Sequences sequences;
  Matrix x;
  Matrix table;
  Matrix y;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    CheckSequences(check, sequences, x);
    check.Is("table", table, table.rows(), x.cols());
    check.That(sequences.past >= 0 && sequences.LongestWithPast() <= table.rows(),
               "the table should have a row for each position");
    check.IsLike("y", y, x);
  }
};

// Rotary position embeddings (RoPE). Each head of x has twice as many columns as `frequencies`, and
// its columns i and i + half are a point, which is turned by the angle position * frequencies[i].
struct Rotate {
  Sequences sequences;
  Matrix frequencies;    // One row, in radians a step.
  float scale = 1;       // Multiplies the result.
  bool inverse = false;  // Whether to turn the other way, which gives the gradient.
  Matrix x;
  Destination y;

  // The angle within [-pi, pi]. The product is rounded to float first, as published models' was in
  // training.
  PADDLE_LITE_HOST_DEVICE static float Angle(float position, float frequency) {
    constexpr double kTurn = 6.283185307179586;
    const double turns = static_cast<double>(position * frequency) * (1 / kTurn);
    // Adding and subtracting this rounds to a whole number, and vectorises on every instruction
    // set.
    constexpr double kRounder = 0x1.8p52;
    return static_cast<float>((turns - ((turns + kRounder) - kRounder)) * kTurn);
  }

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    CheckSequences(check, sequences, x);
    check.Is("frequencies", frequencies, 1, frequencies.cols());
    check.That(frequencies.cols() > 0 && x.cols() % (2 * frequencies.cols()) == 0,
               "x should consist of heads that have two columns for each frequency");
    check.IsLike("y", y, x);
  }
};

// The gradient of AddPositions' table: row i of y is the sum of step i over all sequences.
struct SumByPosition {
  Sequences sequences;
  Matrix x;
  Destination y;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    CheckSequences(check, sequences, x);
    check.Is("y", y, y.rows(), x.cols());
  }
};

// Pools each sequence into one row. An empty sequence gives zeros.
struct PoolSteps {
  Sequences sequences;
  StepPooling pooling = StepPooling::kMean;
  Matrix x;
  Matrix y;
  // For kMax only; int32, shaped like y. The argmax: the first step that holds each maximum.
  Matrix winners;
  int32_t skip = 0;  // The number of steps at the start of each sequence that are left out.

  // The range of steps that are pooled, and the weight that each gets. kMax picks one of them.
  struct Span {
    int64_t begin;
    int64_t end;
    float weight;
  };
  PADDLE_LITE_HOST_DEVICE static Span SpanOf(StepPooling pooling, int64_t skip, int64_t length) {
    if (length <= skip) return {0, 0, 1};
    return {pooling == StepPooling::kLast ? length - 1 : skip,
            pooling == StepPooling::kFirst ? skip + 1 : length,
            pooling == StepPooling::kMean ? 1 / static_cast<float>(length - skip) : 1};
  }

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    CheckSequences(check, sequences, x);
    check.That(skip >= 0, "skip should be at least 0");
    check.Is("y", y, sequences.count(), x.cols());
    if (pooling == StepPooling::kMax)
      check.Is("winners", winners, y.rows(), y.cols(), DType::kInt32);
  }
};

struct PoolStepsBackward {
  Sequences sequences;
  StepPooling pooling = StepPooling::kMean;
  Matrix winners;
  Matrix dy;
  Destination dx;
  int32_t skip = 0;

  void Check(const OperandCheck& check) const {
    check.Holds("dx", dx);
    CheckSequences(check, sequences, dx);
    check.Is("dy", dy, sequences.count(), dx.cols());
    if (pooling == StepPooling::kMax)
      check.Is("winners", winners, dy.rows(), dy.cols(), DType::kInt32);
  }
};

// im2col for a 1D convolution. Channel c of tap t goes to column c * taps.count + t, which is the
// order of PyTorch's Conv1d weight. A tap outside the sequence gives zeros.
struct UnfoldSteps {
  Sequences sequences;
  Taps taps;
  Matrix x;
  Matrix y;
  // In generation, the past steps are read from these, and x is appended to them.
  KvPages pages = {};

  // The input that a tap of a row reads, or null if that is outside the sequence.
  PADDLE_LITE_HOST_DEVICE const float* Input(Sequences::Place place, int64_t tap) const {
    const int64_t step = place.step + taps.Offset(tap);
    const int64_t position = sequences.Past(place.sequence) + step;
    if (position < 0 || step >= sequences.Length(place.sequence)) return nullptr;
    return step < 0 ? pages.Input(place.sequence, position, x.cols())
                    : x.Row(sequences.Start(place.sequence) + step);
  }
  PADDLE_LITE_HOST_DEVICE float* CachedInput(Sequences::Place place) const {
    return pages.Input(place.sequence, sequences.Past(place.sequence) + place.step, x.cols());
  }

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    CheckSequences(check, sequences, x);
    CheckPages(check, sequences, pages);
    check.Is("y", y, x.rows(), x.cols() * taps.count);
  }
};

// The gradient of UnfoldSteps (col2im).
struct FoldSteps {
  Sequences sequences;
  Taps taps;
  Matrix dy;
  Destination dx;

  void Check(const OperandCheck& check) const {
    check.Holds("dx", dx);
    CheckSequences(check, sequences, dx);
    check.Is("dy", dy, dx.rows(), dx.cols() * taps.count);
  }
};

using StepKernels = KernelFamily<AddPositions, Rotate, SumByPosition, PoolSteps, PoolStepsBackward,
                                 UnfoldSteps, FoldSteps>;

}  // namespace op
}  // namespace paddle_lite
