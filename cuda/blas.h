#pragma once

#include <memory>

#include "cuda/gpu_options.h"
#include "cuda/runtime.h"

struct cublasContext;  // NOLINT(readability-identifier-naming): cuBLAS's, whose header is large.

namespace paddle_lite::gpu {

// A row-major input of a product, of float32 or bfloat16.
struct Operand {
  static Operand Of(const Matrix& floats, bool transposed) {
    return {floats.data(), floats.stride(), transposed};
  }

  const void* data;
  int64_t stride;
  bool transposed;
};

// c = a b, summed in float32. None of the three dimensions may be 0.
struct Product {
  static Product Of(const op::Gemm& op) {
    return {Operand::Of(op.a, op.transpose_a), Operand::Of(op.b, op.transpose_b), op.c, op.depth()};
  }

  Operand a;
  Operand b;
  Destination c;
  int64_t depth;
  bool is_bf16 = false;  // Whether a and b are.
};

// Matrix products by cuBLAS, on one stream.
class Blas {
 public:
  Blas(const Stream& stream, const GpuOptions& options);

  void Multiply(const Product& product) const;
  // Also adds `bias` to each row, in the same launch. Returns false, and does nothing, if cuBLAS
  // has no such kernel for these operands.
  bool MultiplyWithBias(const Product& product, const Matrix& bias) const;

 private:
  Stream stream_;
  bool allows_tf32_;
  int64_t workspace_bytes_;
  Memory workspace_;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace paddle_lite::gpu
