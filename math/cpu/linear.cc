// The CPU kernels of math/ops/linear.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/linear.cc"
#include <hwy/foreach_target.h>

#include <utility>

#include "math/cpu/blas.h"
#include "math/cpu/packed_weight_cache.h"
#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {

#include "math/cpu/packed_matrix-inl.h"
#include "math/cpu/packed_product-inl.h"

namespace {

#include "math/cpu/blocked_gemm-inl.h"

// How a product is split among threads.
struct Grid {
  int row_parts = 1;
  int col_parts = 1;
  int64_t col_unit = kFloatsInLine;  // Each thread's first column is a multiple of this.
};

// Returns the grid whose busiest thread has the least work.
Grid ChooseGrid(const op::Gemm& op, int tasks, int64_t col_unit) {
  // Fetching a row of a or a column of b, often from another core's cache, costs about as much as
  // computing this many results. A weight's gradient (a is transposed) ignores that cost and so is
  // split by rows, because the same threads will later update those rows.
  const int64_t fetching = op.transpose_a ? 0 : 12;
  Grid best;
  int64_t least_work = INT64_MAX;
  for (int row_parts = tasks; row_parts >= 1; --row_parts) {
    const int col_parts = tasks / row_parts;
    const int64_t work = (DivideRoundingUp(op.c.rows(), row_parts) + fetching) *
                         (RoundUp(DivideRoundingUp(op.c.cols(), col_parts), col_unit) + fetching);
    if (work < least_work) {
      least_work = work;
      best = {row_parts, col_parts, col_unit};
    }
  }
  return best;
}

Block BlockOfTask(const op::Gemm& op, Grid grid, int task) {
  return {Share(op.c.rows(), task / grid.col_parts, grid.row_parts),
          Share(op.c.cols(), task % grid.col_parts, grid.col_parts, grid.col_unit)};
}

// The number of parts to split the inner dimension into (split-K). A weight's gradient sums over
// the batch, and each row of the batch is in one thread's cache. If there are many rows, exchanging
// partial sums is cheaper than exchanging the rows.
int ChooseDepthParts(const op::Gemm& op, int tasks) {
  if (!op.transpose_a || op.transpose_b || !op.epilogue.empty()) return 1;
  int best = 1;
  int64_t least_fetched = INT64_MAX;
  for (int parts = 1; parts <= tasks; ++parts) {
    if (tasks % parts != 0) continue;
    const int64_t team = tasks / parts;
    const int64_t rows = DivideRoundingUp(op.c.rows(), team);
    const int64_t fetched = op.depth() / tasks * (team - 1) * (rows + op.c.cols()) +
                            (parts > 1 ? rows * op.c.cols() : 0);
    if (fetched < least_fetched) {
      least_fetched = fetched;
      best = parts;
    }
  }
  return best;
}

// Computes one thread's block of a product, by whichever method suits its shape.
void MultiplyShare(const op::Gemm& op, Grid grid, int task, Scratch& scratch) {
  const Block block = BlockOfTask(op, grid, task);
  if (block.rows.size() == 0 || block.cols.size() == 0) return;
  if (!op.b.is_packed() && SuitsBlas(op)) {
    MultiplyWithBlas(op, block.rows, block.cols);
  } else if (!op.transpose_a &&
             PackedMatrix::IsReadInPlace(op.transpose_b, block.rows.size(), op.depth())) {
    const WriteMode mode = op.c.adds() ? WriteMode::kAdd : WriteMode::kOverwrite;
    PackedMatrix(op.b.Rows(block.cols.begin, block.cols.size()), true, block.rows.size(), nullptr)
        .Multiply(op.a.Rows(block.rows.begin, block.rows.size()),
                  {PartOf(op.c, false, block.rows, block.cols), mode});
  } else {
    return BlockedGemm(op, block, scratch).Run();
  }
  if (!op.epilogue.empty()) ApplyEpilogue(op, block);
}

// Packs a float32 weight as loading a model does, so that it gives the same bits. The copy is kept
// if the cache covers the weight and has room, and is otherwise made for each product.
Matrix PackConstant(Context& context, const Matrix& weight) {
  const int64_t depth = weight.cols();
  const auto pack = [&](float* panels) HWY_ATTR {
    context.Split(weight.rows(), kPanelRows, 2 * weight.size(), [&](Range rows, int) HWY_ATTR {
      for (int64_t row = rows.begin; row < rows.end; row += kPanelRows) {
        const int64_t count = std::min<int64_t>(kPanelRows, rows.end - row);
        float* panel = panels + row * depth;
        if (count == kPanelRows) {
          PackPanel(weight.Rows(row, count), /*transposed=*/true, panel);
          continue;
        }
        for (int64_t at = 0; at < depth * kPanelRows; ++at)
          panel[at] =
              at % kPanelRows < count ? weight.Row(row + at % kPanelRows)[at / kPanelRows] : 0;
      }
    });
  };
  const int64_t floats = RoundUp(weight.rows(), kPanelRows) * depth;
  PackedWeightCache* cache = context.packed_weights();
  float* panels = cache != nullptr
                      ? cache->Get(weight, {PackedWeightCache::Format::kGemm}, floats, pack)
                      : nullptr;
  if (panels == nullptr) {
    panels = context.scratch().Get<float>(floats);
    pack(panels);
  }
  return {panels, weight.rows(), depth, Packing(), Device::kCpu};
}

void MultiplyInParts(Context& context, const op::Gemm& op, int tasks, int parts) {
  const int64_t rows = op.c.rows();
  const Matrix sums(context.scratch().Get<float>(parts * op.c.size()), parts * rows, op.c.cols(),
                    DType::kFloat32, Device::kCpu);
  const int team = tasks / parts;
  context.pool().Run(tasks, [&](int task) HWY_ATTR {
    const Range depth = Share(op.depth(), task / team, parts);
    MultiplyShare({.a = op.a.Rows(depth.begin, depth.size()),
                   .transpose_a = true,
                   .b = op.b.Rows(depth.begin, depth.size()),
                   .c = sums.Rows(task / team * rows, rows)},
                  {.row_parts = team}, task % team, context.task_scratch(task));
  });
  ForElements(context, op.c, 2 * int64_t{parts},
              [c = op.c, sums, parts](int64_t row, auto chunk) HWY_ATTR {
                Real sum = 0.0F;
                for (int part = 0; part < parts; ++part)
                  sum = sum + chunk.Load(sums.Row(part * c.rows() + row));
                chunk.Write(sum, c, row);
              });
}

void Run(Context& context, const op::Gemm& op) {
  // Sixteen multiplications take about as long as moving one float.
  const int64_t cost = op.b.size() * (1 + op.c.rows() / 16) + op.c.size();
  const int tasks = context.pool().TasksFor(cost);
  if (op.transpose_b && op.b.is_packed()) return MultiplyByPackedWeight(context, op, tasks);
  if (op.transpose_b && op.constant_b && !op.transpose_a) {
    op::Gemm packed = op;
    packed.b = PackConstant(context, op.b);
    return MultiplyByPackedWeight(context, packed, tasks);
  }
  if (const int parts = ChooseDepthParts(op, tasks); parts > 1)
    return MultiplyInParts(context, op, tasks, parts);
  const Grid grid = ChooseGrid(op, tasks, op.b.is_packed() ? kStripCols : kFloatsInLine);
  context.pool().Run(grid.row_parts * grid.col_parts, [&](int task) HWY_ATTR {
    MultiplyShare(op, grid, task, context.task_scratch(task));
  });
}

void Run(Context& context, const op::EpilogueBackward& op) {
  if (op.activation == Activation::kNone && !op.dbias) return;
  WithActivation(op.activation, [&](auto activation) HWY_ATTR {
    SumColumns(context, op.dy, 4, op.dbias, [op](int64_t row, auto chunk) HWY_ATTR {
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

void Run(Context& context, const op::RowDot& op) {
  ForRows(context, op.a, 2, [op](int64_t row) HWY_ATTR {
    *op.y.Row(row) = static_cast<float>(Dot(op.a.Row(row), op.b.Row(row), op.a.cols()));
  });
}

std::unique_ptr<op::LinearKernels> NewLinearKernels(Context& context) {
  return op::LinearKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Linear)
#endif
