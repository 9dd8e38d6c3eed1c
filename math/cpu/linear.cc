// The CPU kernels of math/ops/linear.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/linear.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/blas.h"
#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

#include "math/cpu/gemm-inl.h"

constexpr int64_t kMostRowsForDots = 4;

// How c is cut among threads.
struct Grid {
  int row_parts = 1;
  int col_parts = 1;
};

// The grid whose busiest thread has the least to do.
Grid ChooseGrid(const op::Gemm& op, int tasks) {
  // Fetching a row of a or a column of b, often from another core's cache, costs about as much as
  // this many results. A weight's gradient (a is transposed) ignores that and so goes by rows,
  // because the same threads will update those rows.
  const int64_t fetching = op.transpose_a ? 0 : 12;
  Grid best;
  int64_t least_work = INT64_MAX;
  for (int row_parts = tasks; row_parts >= 1; --row_parts) {
    const int col_parts = tasks / row_parts;
    const int64_t work =
        (DivideRoundingUp(op.c.rows(), row_parts) + fetching) *
        (RoundUp(DivideRoundingUp(op.c.cols(), col_parts), kFloatsInLine) + fetching);
    if (work < least_work) {
      least_work = work;
      best = {row_parts, col_parts};
    }
  }
  return best;
}

class CpuLinear final : public op::LinearKernels {
 public:
  explicit CpuLinear(Context& context) : context_(context) {}

  void Run(const op::Gemm& op) override {
    // Sixteen multiplications take about as long as moving one float.
    const int64_t cost = op.b.size() * (1 + op.c.rows() / 16) + op.c.size();
    const Grid grid = ChooseGrid(op, context_.pool().TasksFor(cost));
    context_.pool().Run(grid.row_parts * grid.col_parts, [&](int task) HWY_ATTR {
      const Block block{Share(op.c.rows(), task / grid.col_parts, grid.row_parts),
                        Share(op.c.cols(), task % grid.col_parts, grid.col_parts, kFloatsInLine)};
      if (block.rows.size() == 0 || block.cols.size() == 0) return;
      if (SuitsBlas(op)) {
        MultiplyWithBlas(op, block.rows, block.cols);
        if (!op.epilogue.empty()) ApplyEpilogue(op, block);
      } else if (op.c.rows() <= kMostRowsForDots && op.transpose_b && !op.transpose_a) {
        MultiplyByDots(op, block);
      } else {
        MultiplyInTiles(op, block, context_.task_scratch(task));
      }
    });
  }

  void Run(const op::EpilogueBackward& op) override {
    if (op.activation == Activation::kNone && !op.dbias) return;
    WithActivation(op.activation, [&](auto activation) HWY_ATTR {
      SumColumns(context_, op.dy, 4, op.dbias, [op](int64_t row, auto chunk) HWY_ATTR {
        constexpr Activation kActivation = decltype(activation)::value;
        Real gradient = chunk.Load(op.dy.Row(row));
        if constexpr (kActivation != Activation::kNone) {
          gradient = ActivationGradient<kActivation>(chunk.Load(op.kept.Row(row)), gradient);
          chunk.Store(gradient, op.dy.Row(row));
        }
        return gradient;
      });
    });
  }

  void Run(const op::RowDot& op) override {
    ForRows(context_, op.a, 2, [op](int64_t row) HWY_ATTR {
      *op.y.Row(row) = static_cast<float>(Dot(op.a.Row(row), op.b.Row(row), op.a.cols()));
    });
  }

 private:
  Context& context_;
};

std::unique_ptr<op::LinearKernels> NewLinearKernels(Context& context) {
  return std::make_unique<CpuLinear>(context);
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Linear)
#endif
