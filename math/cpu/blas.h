#pragma once

#include "math/ops/linear.h"
#include "math/thread_pool.h"

namespace paddle_lite::cpu {

// For the whole process. If not, no product suits it.
void AllowBlas(bool allow);

// Whether the product is large enough for OpenBLAS's packing to pay, and fits its 32-bit sizes.
bool SuitsBlas(const op::Gemm& op);

// Computes those rows and columns of c on the calling thread, without the epilogue.
void MultiplyWithBlas(const op::Gemm& op, Range rows, Range cols);

}  // namespace paddle_lite::cpu
