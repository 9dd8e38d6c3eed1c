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
  const std::lock_guard lock(recording_mutex);  // cublasDestroy synchronises the device.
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
  CheckBlas(cublasSetStream(handle, stream.get()), "set its stream");
  // Unless it is given a workspace, cuBLAS allocates one inside each CUDA graph. cublasSetStream
  // resets the workspace, so this comes after it. The sizes are those that NVIDIA recommends.
  const int64_t bytes = (CardAttribute(cudaDevAttrComputeCapabilityMajor) >= 9 ? 32 : 4) << 20;
  workspace_ = stream.AllocateOnDevice(bytes);
  CheckBlas(cublasSetWorkspace(handle, workspace_.get(), bytes), "set its workspace");
}

// cuBLAS is column-major and sees each of our matrices transposed, so it computes c^T = b^T a^T.
void Blas::Multiply(const op::Gemm& op) const {
  const float one = 1;
  const float beta = op.c.adds() ? 1 : 0;  // With beta = 0, c is not read.
  CheckBlas(cublasSgemm_64(handle_.get(), op.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                           op.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, op.c.cols(), op.c.rows(),
                           op.depth(), &one, op.b.Row(0), op.b.stride(), op.a.Row(0), op.a.stride(),
                           &beta, op.c.Row(0), op.c.stride()),
            "multiply");
}

}  // namespace paddle_lite::gpu
