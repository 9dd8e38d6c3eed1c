// Element-wise operations. They can run in place: the output may be an input of the same shape. In
// all of math/ops, a matrix is float32 unless a comment says otherwise.
#pragma once

#include "math/activation.h"
#include "math/matrix.h"
#include "math/ops/operation.h"

namespace paddle_lite::op {

struct Fill {
  float value = 0;
  Matrix y;

  void Check(const OperandCheck& check) const { check.Holds("y", y); }
};

struct Copy {
  Matrix x;
  Destination y;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.IsLike("y", y, x);
  }
};

struct Add {
  Matrix a;
  Matrix b;
  Matrix y;

  void Check(const OperandCheck& check) const {
    check.Holds("a", a);
    check.IsLike("b", b, a);
    check.IsLike("y", y, a);
  }
};

struct Multiply {
  Matrix a;
  Matrix b;  // Shaped like a, or a single row or column that is broadcast.
  Destination y;

  void Check(const OperandCheck& check) const {
    check.Holds("a", a);
    check.Is("b", b, b.rows() == 1 ? 1 : a.rows(), b.cols() == 1 ? 1 : a.cols());
    check.IsLike("y", y, a);
  }
};

struct Activate {
  Activation activation = Activation::kNone;
  Matrix x;
  Matrix y;

  void Check(const OperandCheck& check) const {
    check.Holds("x", x);
    check.IsLike("y", y, x);
  }
};

struct ActivateBackward {
  Activation activation = Activation::kNone;
  Matrix kept;  // Activate's x if SlopeNeedsInput(activation), or else its y.
  Matrix dy;
  Destination dx;

  void Check(const OperandCheck& check) const {
    check.Holds("dy", dy);
    check.IsLike("kept", kept, dy);
    check.IsLike("dx", dx, dy);
  }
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

  void Check(const OperandCheck& check, const Matrix& x, const Matrix& scales) const {
    check.Is("step", step, 1, 1, DType::kInt64);
    check.Holds("x", x);
    check.Is("scales", scales, scales.rows(), x.cols());
    check.That(scales.rows() > 0, "there should be at least one member");
  }
};

// Multiplies each row of x by its member's row of `scales`.
struct ScaleByMember {
  MemberTurns turns;
  Matrix x;
  Matrix scales;  // A row for each member.
  Destination y;

  void Check(const OperandCheck& check) const {
    turns.Check(check, x, scales);
    check.IsLike("y", y, x);
  }
};

// Each member's row of dscales is the sum of x * dy over that member's rows.
struct ScaleByMemberBackward {
  MemberTurns turns;
  Matrix x;
  Matrix dy;
  Destination dscales;

  void Check(const OperandCheck& check) const {
    turns.Check(check, x, dscales);
    check.IsLike("dy", dy, x);
  }
};

using ElementwiseKernels = KernelFamily<Fill, Copy, Add, Multiply, Activate, ActivateBackward,
                                        ScaleByMember, ScaleByMemberBackward>;

}  // namespace paddle_lite::op
