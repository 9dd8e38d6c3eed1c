#include "cuda/blas.h"

#include <cublas_v2.h>

#include "math/check.h"

namespace paddle_lite::gpu {
namespace {

void CheckBlas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  Fail("cuBLAS failed to {}: {}", action, cublasGetStatusString(status));
}

void DestroyHandle(cublasHandle_t handle) {
  const std::lock_guard lock(recording_mutex);  // cuBLAS waits for the whole card.
  cublasDestroy(handle);
}

}  // namespace

Blas::Blas(const Stream& stream, const GpuOptions& options) {
  cublasHandle_t handle = nullptr;
  CheckBlas(cublasCreate(&handle), "start");
  handle_.reset(handle, DestroyHandle);
  CheckBlas(
      cublasSetMathMode(handle, options.tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
      "set its precision");
  CheckBlas(cublasSetStream(handle, stream.get()), "take a stream");
  // Without a workspace of ours, cuBLAS allocates one inside each graph. Setting the stream drops
  // it, so it comes last. The sizes are those that NVIDIA recommends.
  const int64_t bytes = (CardAttribute(cudaDevAttrComputeCapabilityMajor) >= 9 ? 32 : 4) << 20;
  workspace_ = stream.AllocateOnDevice(bytes);
  CheckBlas(cublasSetWorkspace(handle, workspace_.get(), bytes), "take a workspace");
}

// cuBLAS reads a row-major matrix as its transpose, so it is asked for c' = b' a'.
void Blas::Multiply(const op::Gemm& op) const {
  const float one = 1;
  const float share_of_c = op.c.adds() ? 1 : 0;  // At 0, c is not read.
  CheckBlas(cublasSgemm_64(handle_.get(), op.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                           op.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, op.c.cols(), op.c.rows(),
                           op.depth(), &one, op.b.Row(0), op.b.stride(), op.a.Row(0), op.a.stride(),
                           &share_of_c, op.c.Row(0), op.c.stride()),
            "multiply");
}

}  // namespace paddle_lite::gpu
