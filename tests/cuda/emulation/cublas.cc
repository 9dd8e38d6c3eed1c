// cuBLAS as its manual describes it: column-major, with its checks of the arguments.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "tests/cuda/emulation/internal.h"

namespace paddle_lite::emulation {
namespace {

struct ColumnMajor {
  const void* values;
  cublasLtMatrixLayoutOpaque_t layout;

  bool IsValid() const {
    return layout.rows >= 0 && layout.cols >= 0 &&
           layout.leading >= std::max<int64_t>(1, layout.rows);
  }

  bool IsInMemory() const {
    const int64_t count = (layout.cols - 1) * layout.leading + layout.rows;
    return layout.rows * layout.cols == 0 ||
           IsOnDevice(values, count * (layout.type == CUDA_R_16BF ? 2 : 4));
  }

  // Reads a column of the matrix, or a row. TF32 keeps 10 of a float's 23 mantissa bits.
  std::vector<float> Line(bool column, int64_t number, cublasComputeType_t compute) const {
    std::vector<float> line(column ? layout.rows : layout.cols);
    const uint32_t kept = compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? ~0U << 13 : ~0U;
    for (int64_t i = 0; i < std::ssize(line); ++i) {
      const int64_t at = column ? i + number * layout.leading : number + i * layout.leading;
      const uint32_t bits = layout.type == CUDA_R_16BF
                                ? uint32_t{static_cast<const uint16_t*>(values)[at]} << 16
                                : static_cast<const uint32_t*>(values)[at];
      line[i] = std::bit_cast<float>(bits & kept);
    }
    return line;
  }
};

// c = alpha op(a) op(b) + beta c, with any bias added to each column.
cublasStatus_t Multiply(const cublasContext& handle, cudaStream_t stream, bool has_workspace,
                        const cublasLtMatmulDescOpaque_t& how, const void* alpha,
                        const ColumnMajor& a, const ColumnMajor& b, const void* beta, void* c,
                        const cublasLtMatrixLayoutOpaque_t& c_layout) {
  const bool turn_a = how.transa == CUBLAS_OP_T;
  const bool turn_b = how.transb == CUBLAS_OP_T;
  const auto [c_type, m, n, ldc] = c_layout;
  if ((turn_a ? a.layout.cols : a.layout.rows) != m ||
      (turn_b ? b.layout.rows : b.layout.cols) != n ||
      (turn_a ? a.layout.rows : a.layout.cols) != (turn_b ? b.layout.cols : b.layout.rows))
    return CUBLAS_STATUS_INVALID_VALUE;
  for (const ColumnMajor& matrix : {a, b, ColumnMajor{c, c_layout}}) {
    if (!matrix.IsValid()) return CUBLAS_STATUS_INVALID_VALUE;
    Demand(matrix.IsInMemory(), "a product's matrix is outside device memory");
  }
  if (a.layout.type != b.layout.type || c_type != CUDA_R_32F ||
      (a.layout.type == CUDA_R_16BF && how.compute != CUBLAS_COMPUTE_32F))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  const float* bias = how.epilogue == CUBLASLT_EPILOGUE_BIAS ? how.bias : nullptr;
  Demand(bias == nullptr || IsOnDevice(bias, m * sizeof(float)), "a bias is outside device memory");
  DemandCurrentCard(handle.card);
  if (!has_workspace) DemandNotRecording();  // It would allocate one.

  Launch(stream, [=, size = c_layout, results = static_cast<float*>(c),
                  scale = *static_cast<const float*>(alpha),
                  share = *static_cast<const float*>(beta)] {
    std::vector<std::vector<float>> rows(size.rows);
    for (int64_t i = 0; i < size.rows; ++i) rows[i] = a.Line(turn_a, i, how.compute);
    for (int64_t j = 0; j < size.cols; ++j) {
      const std::vector<float> column = b.Line(!turn_b, j, how.compute);
      for (int64_t i = 0; i < size.rows; ++i) {
        const float sum = std::inner_product(column.begin(), column.end(), rows[i].begin(), 0.0F);
        float& result = results[i + j * size.leading];
        result = scale * sum + (share == 0 ? 0 : share * result) + (bias == nullptr ? 0 : bias[i]);
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace
}  // namespace paddle_lite::emulation

namespace emulation = paddle_lite::emulation;

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "invalid value"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext{.card = emulation::current_card};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  emulation::Demand(!emulation::machine.is_unloading, "cuBLAS was called after it was unloaded");
  emulation::DemandCurrentCard(handle->card);
  emulation::DemandNoThreadRecording();  // It calls cudaDeviceSynchronize.
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  handle->workspace = nullptr;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  if (reinterpret_cast<uintptr_t>(workspace) % 256 != 0) return CUBLAS_STATUS_INVALID_VALUE;
  emulation::Demand(emulation::IsOnDevice(workspace, bytes),
                    "cuBLAS's workspace is outside device memory");
  handle->workspace = workspace;
  return CUBLAS_STATUS_SUCCESS;
}

// op(a) is m x k, and op(b) is k x n.
cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t transa,
                               cublasOperation_t transb, int64_t m, int64_t n, int64_t k,
                               const void* alpha, const void* a, cudaDataType a_type, int64_t lda,
                               const void* b, cudaDataType b_type, int64_t ldb, const void* beta,
                               void* c, cudaDataType c_type, int64_t ldc,
                               cublasComputeType_t compute, cublasGemmAlgo_t /*algo*/) {
  const bool turn_a = transa == CUBLAS_OP_T;
  const bool turn_b = transb == CUBLAS_OP_T;
  return emulation::Multiply(
      *handle, handle->stream, handle->workspace != nullptr, {compute, transa, transb}, alpha,
      {a, {a_type, turn_a ? k : m, turn_a ? m : k, lda}},
      {b, {b_type, turn_b ? n : k, turn_b ? k : n, ldb}}, beta, c, {c_type, m, n, ldc});
}

cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayoutOpaque_t* layout, cudaDataType type,
                                        uint64_t rows, uint64_t cols, int64_t leading) {
  *layout = {type, static_cast<int64_t>(rows), static_cast<int64_t>(cols), leading};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDescOpaque_t* description,
                                      cublasComputeType_t compute, cudaDataType scale_type) {
  *description = {compute};
  return scale_type == CUDA_R_32F ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDescOpaque_t* description,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t bytes) {
  const auto set = [=](auto& field) {
    if (bytes != sizeof field) return CUBLAS_STATUS_INVALID_VALUE;
    std::memcpy(static_cast<void*>(&field), value, bytes);
    return CUBLAS_STATUS_SUCCESS;
  };
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSA) return set(description->transa);
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSB) return set(description->transb);
  return attribute == CUBLASLT_MATMUL_DESC_EPILOGUE ? set(description->epilogue)
                                                    : set(description->bias);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDescOpaque_t* description,
                              const void* alpha, const void* a,
                              cublasLtMatrixLayoutOpaque_t* a_layout, const void* b,
                              cublasLtMatrixLayoutOpaque_t* b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayoutOpaque_t* /*c_layout*/, void* d,
                              cublasLtMatrixLayoutOpaque_t* d_layout,
                              const cublasLtMatmulAlgo_t* algo, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  emulation::Demand(c == d, "only products in place are emulated");
  emulation::Demand(emulation::IsOnDevice(workspace, workspace_bytes),
                    "cuBLAS's workspace is outside device memory");
  const uint32_t* alignment = algo->alignments;
  for (const void* matrix : {a, b, c, c})
    emulation::Demand(reinterpret_cast<uintptr_t>(matrix) % *alignment++ == 0,
                      "a matrix is misaligned");
  return emulation::Multiply(*reinterpret_cast<cublasContext*>(handle), stream,
                             /*has_workspace=*/true, *description, alpha, {a, *a_layout},
                             {b, *b_layout}, beta, d, *d_layout);
}

cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreferenceOpaque_t* limits) {
  std::ranges::fill(limits->alignments, 256);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreferenceOpaque_t* limits,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, size_t bytes) {
  const bool is_workspace = attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES;
  if (bytes != (is_workspace ? sizeof(uint64_t) : sizeof(uint32_t)))
    return CUBLAS_STATUS_INVALID_VALUE;
  if (!is_workspace)
    std::memcpy(&limits->alignments[attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES], value,
                bytes);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t /*handle*/, cublasLtMatmulDescOpaque_t* /*description*/,
    cublasLtMatrixLayoutOpaque_t* /*a*/, cublasLtMatrixLayoutOpaque_t* /*b*/,
    cublasLtMatrixLayoutOpaque_t* /*c*/, cublasLtMatrixLayoutOpaque_t* /*d*/,
    cublasLtMatmulPreferenceOpaque_t* limits, int /*wanted*/,
    cublasLtMatmulHeuristicResult_t* results, int* found) {
  results->algo = *limits;
  *found = emulation::machine.fuses_bias ? 1 : 0;
  return emulation::machine.fuses_bias ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}
