#include "layers/context.h"

namespace paddle_lite {

Sequences LayerContext::sequences(int input) const {
  const Matrix& cache = bindings_.generation.history;
  const int64_t cached_steps =
      cache ? cache.cols() / bindings_.spec->receptive_field.kv_cache_cols : 0;
  const GenerationState& kept = bindings_.generation;
  return {offsets(input), host_offsets(input), kept.past,
          cached_steps,   kept.pasts,          kept.host_pasts};
}

Matrix ForwardContext::AppendToKvCache(const Matrix& steps, int64_t first_col) const {
  const int64_t cols = steps.cols() - first_col;
  const Matrix& cache = bindings().generation.history;
  if (!cache) return steps.Columns(first_col, cols);
  // With the new steps viewed as one row for each sample, one copy appends a step to every sample.
  const int64_t new_steps = steps.rows() / cache.rows();
  const Matrix by_sample = steps.InRowsOf(new_steps * steps.cols());
  for (int64_t step = 0; step < new_steps; ++step) {
    Run(op::Copy{by_sample.Columns(step * steps.cols() + first_col, cols),
                 cache.Columns((bindings().generation.past + step) * cols, cols)});
  }
  return cache.InRowsOf(cols);
}

}  // namespace paddle_lite
