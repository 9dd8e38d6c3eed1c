#pragma once

#include <memory>

#include "cuda/gpu_options.h"
#include "cuda/runtime.h"

struct cublasContext;  // NOLINT(readability-identifier-naming): cuBLAS's, whose header is large.

namespace paddle_lite::gpu {

// Matrix products by cuBLAS, on one stream.
class Blas {
 public:
  Blas(const Stream& stream, const GpuOptions& options);

  // Computes the product without its epilogue. None of the three dimensions may be 0.
  void Multiply(const op::Gemm& op) const;

 private:
  Memory workspace_;
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace paddle_lite::gpu
