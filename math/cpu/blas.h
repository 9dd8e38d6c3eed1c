#pragma once

#include "math/ops/linear.h"
#include "math/thread_pool.h"

namespace paddle_lite::cpu {

// Turns the use of OpenBLAS on or off for the whole process. When off, SuitsBlas is always false.
void AllowBlas(bool allow);

// Whether the product is large enough to repay OpenBLAS's packing, and fits its 32-bit sizes.
bool SuitsBlas(const op::Gemm& op);

// Computes the given block of c on the calling thread, without the epilogue.
void MultiplyWithBlas(const op::Gemm& op, Range rows, Range cols);

}  // namespace paddle_lite::cpu
