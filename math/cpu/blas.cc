#include "math/cpu/blas.h"

#include <cblas.h>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace paddle_lite::cpu {
namespace {

std::atomic<bool> blas_is_allowed = true;

// Each of our threads calls OpenBLAS on its own block. OpenBLAS's spinning threads would compete
// with ours for the cores.
void SetBlasToOneThread() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (openblas_get_num_threads() != 1) openblas_set_num_threads(1);
}

}  // namespace

void AllowBlas(bool allow) { blas_is_allowed = allow; }

bool SuitsBlas(const op::Gemm& op) {
  constexpr int64_t kLeastSide = 768;
  const auto [least, most] = std::minmax(
      {op.c.rows(), op.c.cols(), op.depth(), op.a.stride(), op.b.stride(), op.c.stride()});
  return least >= kLeastSide && most <= INT32_MAX && blas_is_allowed;
}

void MultiplyWithBlas(const op::Gemm& op, Range rows, Range cols) {
  SetBlasToOneThread();
  const auto narrow = [](int64_t size) { return static_cast<blasint>(size); };
  cblas_sgemm(
      CblasRowMajor, op.transpose_a ? CblasTrans : CblasNoTrans,
      op.transpose_b ? CblasTrans : CblasNoTrans, narrow(rows.size()), narrow(cols.size()),
      narrow(op.depth()), 1, op.transpose_a ? op.a.Row(0) + rows.begin : op.a.Row(rows.begin),
      narrow(op.a.stride()), op.transpose_b ? op.b.Row(cols.begin) : op.b.Row(0) + cols.begin,
      narrow(op.b.stride()), op.c.adds() ? 1 : 0, op.c.Row(rows.begin) + cols.begin,
      narrow(op.c.stride()));
}

}  // namespace paddle_lite::cpu
