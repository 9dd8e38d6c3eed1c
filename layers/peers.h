// What a layer sees of training in which several processes, or ranks, share each batch.
#pragma once

#include <cstdint>

#include "math/matrix.h"

namespace paddle_lite {

// Where a rank's rows stand in the whole batch.
struct RowPlace {
  int64_t first = 0;
  int64_t others = 0;  // How many more the whole batch has.

  bool operator==(const RowPlace&) const = default;
};

// The other ranks. All make the same calls in the same order, on contiguous matrices.
class Peers {
 public:
  virtual ~Peers() = default;

  // A rank that gets no sample of a small batch runs a copy of another's. It adds nothing to any
  // sum, and all its gradients are zero.
  virtual bool stands_in() const = 0;

  // Each replaces floats or doubles by their sums over the ranks.
  virtual void Sum(const Matrix& values) = 0;
  virtual void SumGradient(const Matrix& gradient) = 0;
  // Fills `whole` with every rank's rows, in the batch's order.
  virtual void Gather(const Matrix& own, const Matrix& whole) = 0;
};

}  // namespace paddle_lite
