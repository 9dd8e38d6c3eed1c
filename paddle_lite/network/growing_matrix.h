#pragma once

#include "math/backend.h"

namespace paddle_lite {

// Device memory for a matrix whose size differs from batch to batch. It never shrinks.
class GrowingMatrix {
 public:
  explicit GrowingMatrix(Backend& backend, DType dtype = DType::kFloat32)
      : backend_(backend), dtype_(dtype) {}

  // The values are undefined if the memory had to grow.
  Matrix Get(int64_t rows, int64_t cols) {
    if (!room_.matrix || room_.matrix.size() < rows * cols) {
      backend_.Wait();  // Earlier operations may still be using the old memory.
      room_ = backend_.NewMatrix(1, 2 * rows * cols, dtype_);
    }
    return {room_.matrix.data(), rows, cols, dtype_, backend_.device()};
  }

 private:
  Backend& backend_;
  DType dtype_;
  OwnedMatrix room_;
};

}  // namespace paddle_lite
