// cuBLAS is column-major and sees each of our matrices transposed, so it computes c^T = b^T a^T.

#include "cuda/blas.h"

#include <cublasLt.h>
#include <cublas_v2.h>

#include "base/check.h"

namespace paddle_lite::gpu {
namespace {

void CheckBlas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  Fail("cuBLAS failed to {}: {}", action, cublasGetStatusString(status));
}

void DestroyHandle(int card, cublasHandle_t handle) {
  const CardScope scope(card);
  if (!scope.runtime_is_alive())
    return;  // cuBLAS has been unloaded too, and the process is ending.
  const std::lock_guard lock(recording_mutex);  // cublasDestroy synchronises the device.
  cublasDestroy(handle);
}

cublasOperation_t OperationOn(const Operand& operand) {
  return operand.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

cudaDataType InputType(const Product& product) {
  return product.is_bf16 ? CUDA_R_16BF : CUDA_R_32F;
}

// `rows` and `cols` are those of our matrix after any transposing.
cublasLtMatrixLayoutOpaque_t LayoutOf(const Operand& operand, int64_t rows, int64_t cols,
                                      cudaDataType type) {
  cublasLtMatrixLayoutOpaque_t layout{};
  CheckBlas(cublasLtMatrixLayoutInit(&layout, type, operand.transposed ? rows : cols,
                                     operand.transposed ? cols : rows, operand.stride),
            "describe a matrix");
  return layout;
}

// cuBLASLt chooses its kernel without seeing the matrices, so it is promised this alignment.
constexpr uint32_t kVectorBytes = 16;

bool IsAligned(const Operand& operand, int64_t element_bytes) {
  return reinterpret_cast<uintptr_t>(operand.data) % kVectorBytes == 0 &&
         operand.stride * element_bytes % kVectorBytes == 0;
}

cublasLtMatmulPreferenceOpaque_t LimitsOfKernels(uint64_t workspace_bytes) {
  cublasLtMatmulPreferenceOpaque_t limits{};
  CheckBlas(cublasLtMatmulPreferenceInit(&limits), "choose a kernel");
  const auto set = [&limits](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    CheckBlas(cublasLtMatmulPreferenceSetAttribute(&limits, attribute, &value, sizeof value),
              "choose a kernel");
  };
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
  for (const auto matrix :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
    set(matrix, kVectorBytes);
  return limits;
}

cublasComputeType_t ComputeType(const Product& product, bool allows_tf32) {
  return allows_tf32 && !product.is_bf16 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

}  // namespace

Blas::Blas(const Stream& stream, const GpuOptions& options)
    : stream_(stream), allows_tf32_(options.tf32) {
  const int generation = CardAttribute(stream.card(), cudaDevAttrComputeCapabilityMajor);
  Require(!options.bf16 || generation >= 8,
          "bf16 needs a GPU of compute capability 8.0 or later, but this one has {}.x", generation);
  const CardScope scope(stream.card());
  cublasHandle_t handle = nullptr;
  CheckBlas(cublasCreate(&handle), "start");
  handle_.reset(handle, std::bind_front(DestroyHandle, stream.card()));
  CheckBlas(cublasSetStream(handle, stream.get()), "set its stream");
  // Unless it is given a workspace, cuBLAS allocates one inside each CUDA graph. cublasSetStream
  // resets the workspace, so this comes after it. The sizes are those that NVIDIA recommends.
  workspace_bytes_ = (generation >= 9 ? 32 : 4) << 20;
  workspace_ = stream.AllocateOnDevice(workspace_bytes_);
  CheckBlas(cublasSetWorkspace(handle, workspace_.get(), workspace_bytes_), "set its workspace");
}

void Blas::Multiply(const Product& product) const {
  const CardScope scope(stream_.card());
  const auto& [a, b, c, depth, is_bf16] = product;
  const float one = 1;
  const float beta = c.adds() ? 1 : 0;  // With beta = 0, c is not read.
  CheckBlas(cublasGemmEx_64(handle_.get(), OperationOn(b), OperationOn(a), c.cols(), c.rows(),
                            depth, &one, b.data, InputType(product), b.stride, a.data,
                            InputType(product), a.stride, &beta, c.data(), CUDA_R_32F, c.stride(),
                            ComputeType(product, allows_tf32_), CUBLAS_GEMM_DEFAULT),
            "multiply");
}

bool Blas::MultiplyWithBias(const Product& product, const Matrix& bias) const {
  const auto& [a, b, c, depth, is_bf16] = product;
  const Operand result = Operand::Of(c, false);
  const int64_t input_bytes = is_bf16 ? 2 : 4;
  if (!IsAligned(a, input_bytes) || !IsAligned(b, input_bytes) ||
      !IsAligned(result, sizeof(float)) || !IsAligned({bias.data(), 0, false}, sizeof(float)))
    return false;

  const CardScope scope(stream_.card());
  cublasLtMatmulDescOpaque_t description{};
  CheckBlas(cublasLtMatmulDescInit(&description, ComputeType(product, allows_tf32_), CUDA_R_32F),
            "describe a product");
  const auto set = [&description](cublasLtMatmulDescAttributes_t attribute, auto value) {
    CheckBlas(cublasLtMatmulDescSetAttribute(&description, attribute,
                                             static_cast<const void*>(&value), sizeof value),
              "describe a product");
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, OperationOn(b));
  set(CUBLASLT_MATMUL_DESC_TRANSB, OperationOn(a));
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data());
  cublasLtMatrixLayoutOpaque_t b_layout = LayoutOf(b, depth, c.cols(), InputType(product));
  cublasLtMatrixLayoutOpaque_t a_layout = LayoutOf(a, c.rows(), depth, InputType(product));
  cublasLtMatrixLayoutOpaque_t c_layout = LayoutOf(result, c.rows(), c.cols(), CUDA_R_32F);
  // A cuBLAS handle contains a cuBLASLt one, and its manual allows this cast.
  auto* handle = reinterpret_cast<cublasLtHandle_t>(handle_.get());
  cublasLtMatmulPreferenceOpaque_t limits = LimitsOfKernels(workspace_bytes_);
  cublasLtMatmulHeuristicResult_t kernel{};
  int found = 0;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle, &description, &b_layout, &a_layout, &c_layout,
                                     &c_layout, &limits, 1, &kernel, &found);
  if (status != CUBLAS_STATUS_SUCCESS || found == 0) return false;
  const float one = 1;
  const float beta = c.adds() ? 1 : 0;
  CheckBlas(cublasLtMatmul(handle, &description, &one, b.data, &b_layout, a.data, &a_layout, &beta,
                           c.data(), &c_layout, c.data(), &c_layout, &kernel.algo, workspace_.get(),
                           workspace_bytes_, stream_.get()),
            "multiply");
  return true;
}

}  // namespace paddle_lite::gpu
