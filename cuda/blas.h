#pragma once

#include <memory>

#include "cuda/context.h"

struct cublasContext;  // NOLINT(readability-identifier-naming): cuBLAS's, whose header is large.

namespace paddle_lite::gpu {

// Matrix products by cuBLAS, on the context's stream.
class Blas {
 public:
  explicit Blas(const Context& context);

  // Without the epilogue. None of the three sizes may be 0.
  void Multiply(const op::Gemm& op) const;

 private:
  Memory workspace_;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace paddle_lite::gpu
