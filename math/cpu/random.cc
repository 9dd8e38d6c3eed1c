// The CPU kernels of math/ops/random.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/random.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"
#include "math/philox.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kWordsInBlock = 4;
constexpr int64_t kWordsAtOnce = 64;
constexpr int64_t kDrawCost = 16;  // The cost of one random word; see ThreadPool::TasksFor.

// Calls body(row, cols, words) for runs of columns, with one random word per column. Generating
// many Philox blocks at once lets the compiler vectorise the generator.
template <typename Body>
void ForRandomWords(Context& context, const Matrix& matrix, uint64_t key, int64_t step,
                    int64_t first_row, int64_t row_step, const Body& body) {
  ForRows(context, matrix, kDrawCost, [=, cols = matrix.cols()](int64_t row) HWY_ATTR {
    uint32_t words[kWordsAtOnce];
    for (int64_t col = 0; col < cols; col += kWordsAtOnce) {
      const Range run{col, std::min(cols, col + kWordsAtOnce)};
      for (int64_t block = 0; block < DivideRoundingUp(run.size(), kWordsInBlock); ++block) {
        const RandomWords drawn =
            DrawWords(key, step, first_row + row * row_step, col / kWordsInBlock + block);
        for (int64_t i = 0; i < kWordsInBlock; ++i) words[block * kWordsInBlock + i] = drawn.v[i];
      }
      body(row, run, words);
    }
  });
}

void Run(Context& context, const op::FillUniform& op) {
  ForRandomWords(context, op.y, op.key, 0, 0, 1,
                 [op](int64_t row, Range cols, const uint32_t* words) HWY_ATTR {
                   float* y = op.y.Row(row) + cols.begin;
                   for (int64_t i = 0; i < cols.size(); ++i)
                     y[i] = op.bound * (2 * ToUniform(words[i]) - 1);
                 });
}

void Run(Context& context, const op::FillNormal& op) {
  ForRandomWords(context, op.y, op.key, 0, op.first_row, op.row_step,
                 [op](int64_t row, Range cols, const uint32_t* words) HWY_ATTR {
                   float* y = op.y.Row(row) + cols.begin;
                   for (int64_t i = 0; i < cols.size(); i += 2) {
                     const NormalPair pair = ToNormals(words[i], words[i + 1]);
                     y[i] = op.deviation * pair.first;
                     if (i + 1 < cols.size()) y[i + 1] = op.deviation * pair.second;
                   }
                 });
}

void Run(Context& context, const op::Dropout& op) {
  const float kept_scale = 1 / (1 - op.rate);
  ForRandomWords(context, op.y, op.random.key, *op.random.step.Row<int64_t>(0), op.random.first_row,
                 1, [op, kept_scale](int64_t row, Range cols, const uint32_t* words) HWY_ATTR {
                   const float* x = op.x.Row(row) + cols.begin;
                   float* y = op.y.Row(row) + cols.begin;
                   for (int64_t i = 0; i < cols.size(); ++i) {
                     const float value = x[i] * (ToUniform(words[i]) < op.rate ? 0 : kept_scale);
                     y[i] = op.y.adds() ? y[i] + value : value;
                   }
                 });
}

void Run(Context& context, const op::SampleIds& op) {
  const int64_t step = *op.random.step.Row<int64_t>(0);
  const int64_t count = op.weights.cols();
  context.Split(op.weights.rows(), 1, op.weights.size() * kDrawCost, [&](Range rows, int task) {
    auto* scratch = context.task_scratch(task).Get<uint64_t>(2 * count);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      *op.ids.Row<int32_t>(row) =
          SampleRow(std::span(op.weights.Row(row), count), op.options,
                    Draw64(op.random.key, step, op.random.first_row + row), row, scratch);
    }
  });
}

std::unique_ptr<op::RandomKernels> NewRandomKernels(Context& context) {
  return op::RandomKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Random)
#endif
