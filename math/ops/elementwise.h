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

// Deals a batch's rows to the members of an ensemble in turn. Each step starts at the next member,
// so that all of them are trained even by small batches.
struct MemberTurns {
  Matrix step;            // 1 x 1 int64.
  int64_t first_row = 0;  // The index of row 0 within the whole batch, if ranks share the batch.

  PADDLE_LITE_HOST_DEVICE int64_t MemberOf(int64_t row, int64_t members) const {
    return (*step.Row<int64_t>(0) + first_row + row) % members;
  }
  PADDLE_LITE_HOST_DEVICE int64_t FirstRowOf(int64_t member, int64_t members) const {
    return (member + members - MemberOf(0, members)) % members;
  }
};

// Multiplies each row of x by its member's row of `scales`.
struct ScaleByMember {
  MemberTurns turns;
  Matrix x;
  Matrix scales;  // A row for each member.
  Destination y;

  void Check(Device device) const;
};

// Each member's row of dscales is the sum of x * dy over that member's rows.
struct ScaleByMemberBackward {
  MemberTurns turns;
  Matrix x;
  Matrix dy;
  Destination dscales;

  void Check(Device device) const;
};

using ElementwiseKernels = KernelFamily<Fill, Copy, Add, Multiply, Activate, ActivateBackward,
                                        ScaleByMember, ScaleByMemberBackward>;

}  // namespace paddle_lite::op
