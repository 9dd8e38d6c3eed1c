// cuBLAS as its manual describes it: column-major, with its checks of the arguments.

#include <cublas_v2.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "tests/cuda/emulation/internal.h"

namespace paddle_lite::emulation {
namespace {

struct ColumnMajor {
  const float* values;
  int64_t rows;
  int64_t cols;
  int64_t leading;

  bool IsValid() const { return rows >= 0 && cols >= 0 && leading >= std::max<int64_t>(1, rows); }

  bool IsInMemory() const {
    return rows * cols == 0 || IsOnDevice(values, ((cols - 1) * leading + rows) * sizeof(float));
  }

  // Reads a column of the matrix, or a row. TF32 keeps 10 of a float's 23 mantissa bits.
  std::vector<float> Line(bool column, int64_t number, cublasMath_t math) const {
    std::vector<float> line(column ? rows : cols);
    const uint32_t kept = math == CUBLAS_TF32_TENSOR_OP_MATH ? ~0U << 13 : ~0U;
    for (int64_t i = 0; i < std::ssize(line); ++i) {
      const float value = column ? values[i + number * leading] : values[number + i * leading];
      line[i] = std::bit_cast<float>(std::bit_cast<uint32_t>(value) & kept);
    }
    return line;
  }
};

}  // namespace
}  // namespace paddle_lite::emulation

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "invalid value"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  paddle_lite::emulation::DemandNoThreadRecording();  // It calls cudaDeviceSynchronize.
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
  handle->math = math;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  handle->workspace = nullptr;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  if (reinterpret_cast<uintptr_t>(workspace) % 256 != 0) return CUBLAS_STATUS_INVALID_VALUE;
  paddle_lite::emulation::Demand(paddle_lite::emulation::IsOnDevice(workspace, bytes),
                                 "cuBLAS's workspace is outside device memory");
  handle->workspace = workspace;
  return CUBLAS_STATUS_SUCCESS;
}

// c = alpha op(a) op(b) + beta c, where op(a) is m x k and op(b) is k x n.
cublasStatus_t cublasSgemm_64(cublasHandle_t handle, cublasOperation_t transa,
                              cublasOperation_t transb, int64_t m, int64_t n, int64_t k,
                              const float* alpha, const float* a, int64_t lda, const float* b,
                              int64_t ldb, const float* beta, float* c, int64_t ldc) {
  namespace emulation = paddle_lite::emulation;
  const bool turn_a = transa == CUBLAS_OP_T;
  const bool turn_b = transb == CUBLAS_OP_T;
  const emulation::ColumnMajor left{a, turn_a ? k : m, turn_a ? m : k, lda};
  const emulation::ColumnMajor right{b, turn_b ? n : k, turn_b ? k : n, ldb};
  for (const emulation::ColumnMajor& matrix : {left, right, emulation::ColumnMajor{c, m, n, ldc}}) {
    if (!matrix.IsValid()) return CUBLAS_STATUS_INVALID_VALUE;
    emulation::Demand(matrix.IsInMemory(), "a product's matrix is outside device memory");
  }
  if (handle->workspace == nullptr) emulation::DemandNotRecording();  // It would allocate one.

  emulation::Enqueue(handle->stream, [=, math = handle->math, scale = *alpha, share = *beta] {
    std::vector<std::vector<float>> rows(m);
    for (int64_t i = 0; i < m; ++i) rows[i] = left.Line(turn_a, i, math);
    for (int64_t j = 0; j < n; ++j) {
      const std::vector<float> column = right.Line(!turn_b, j, math);
      for (int64_t i = 0; i < m; ++i) {
        const float sum = std::inner_product(column.begin(), column.end(), rows[i].begin(), 0.0F);
        c[i + j * ldc] = scale * sum + (share == 0 ? 0 : share * c[i + j * ldc]);
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}
