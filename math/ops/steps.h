// Operations that go by a step's place in its sequence.
#pragma once

#include <cstdint>

#include "math/kernel.h"
#include "math/sequences.h"

namespace paddle_lite {

enum class StepPooling : uint8_t { kMean, kSum, kMax, kFirst, kLast };

// The steps that a convolution reads for one step.
struct Taps {
  int64_t count = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // How far the first lies before the step.

  PADDLE_LITE_HOST_DEVICE int64_t Offset(int64_t tap) const { return tap * dilation - before; }
};

namespace op {

// Adds row i of the table to step i of each sequence, past steps counted.
struct AddPositions {
  Sequences sequences;
  Matrix x;
  Matrix table;
  Matrix y;

  void Check(Device device) const;
};

// Row i of y is the sum of every sequence's step i.
struct SumByPosition {
  Sequences sequences;
  Matrix x;
  Destination y;

  void Check(Device device) const;
};

// One row for each sequence. An empty one gives zeros.
struct PoolSteps {
  Sequences sequences;
  StepPooling pooling = StepPooling::kMean;
  Matrix x;
  Matrix y;
  // For kMax only; int32, like y. The step that gave each maximum: the first, in a tie.
  Matrix winners;

  // The steps of a sequence that count, all of them with the same weight. kMax then picks one.
  struct Span {
    int64_t begin;
    int64_t end;
    float weight;
  };
  PADDLE_LITE_HOST_DEVICE static Span SpanOf(StepPooling pooling, int64_t length) {
    if (length == 0) return {0, 0, 1};
    return {pooling == StepPooling::kLast ? length - 1 : 0,
            pooling == StepPooling::kFirst ? 1 : length,
            pooling == StepPooling::kMean ? 1 / static_cast<float>(length) : 1};
  }

  void Check(Device device) const;
};

struct PoolStepsBackward {
  Sequences sequences;
  StepPooling pooling = StepPooling::kMean;
  Matrix winners;
  Matrix dy;
  Destination dx;

  void Check(Device device) const;
};

// Sets each step's taps side by side, as a convolution's weight has them: channel c of tap t goes
// to column c * taps.count + t. A tap outside the sequence gives zeros.
struct UnfoldSteps {
  Sequences sequences;
  Taps taps;
  Matrix x;  // A history.
  Matrix y;

  void Check(Device device) const;
};

// The gradient of UnfoldSteps.
struct FoldSteps {
  Sequences sequences;
  Taps taps;
  Matrix dy;
  Destination dx;

  void Check(Device device) const;
};

using StepKernels =
    KernelFamily<AddPositions, SumByPosition, PoolSteps, PoolStepsBackward, UnfoldSteps, FoldSteps>;

}  // namespace op
}  // namespace paddle_lite
