#include "layers/context.h"

namespace paddle_lite {

Matrix ForwardContext::ExtendHistory(const Matrix& steps, int64_t first_col) const {
  const int64_t cols = steps.cols() - first_col;
  const Continuation& continuation = bindings().continuation;
  if (!continuation.history) return steps.Columns(first_col, cols);
  // Seen with a row for each sample, one copy moves a step of them all.
  const int64_t count = steps.rows() / continuation.history.rows();
  const Matrix by_sample = steps.InRowsOf(count * steps.cols());
  for (int64_t step = 0; step < count; ++step) {
    Run(op::Copy{by_sample.Columns(step * steps.cols() + first_col, cols),
                 continuation.history.Columns((continuation.past + step) * cols, cols)});
  }
  return continuation.history.InRowsOf(cols);
}

}  // namespace paddle_lite
