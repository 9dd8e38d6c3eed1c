// The CPU kernels of math/ops/linear.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/linear.cc"
#include <hwy/foreach_target.h>

#include "math/cpu/blas.h"
#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {

#include "math/cpu/packed_matrix-inl.h"

namespace {

// A part of c.
struct Block {
  Range rows;
  Range cols;
};

void ApplyEpilogue(const op::Gemm& op, Block block) {
  WithActivation(op.epilogue.activation, [&](auto activation) HWY_ATTR {
    const op::Epilogue& epilogue = op.epilogue;
    const float* scales = epilogue.scales.Row(0);
    const float* bias = epilogue.bias.Row(0);
    for (int64_t row = block.rows.begin; row < block.rows.end; ++row) {
      float* c = op.c.Row(row);
      float* preactivation = epilogue.preactivation.Row(row);
      ForChunks(block.cols, [=](auto chunk) HWY_ATTR {
        Real value = chunk.Load(c);
        if (scales != nullptr) value = value * chunk.Load(scales);
        if (bias != nullptr) value = value + chunk.Load(bias);
        if (preactivation != nullptr) chunk.Store(value, preactivation);
        chunk.Store(Activated<decltype(activation)::value>(value), c);
      });
    }
  });
}

// A block of a matrix or, if it is `transposed`, of its transpose.
Matrix PartOf(const Matrix& matrix, bool transposed, Range rows, Range cols) {
  if (transposed) std::swap(rows, cols);
  return matrix.Rows(rows.begin, rows.size()).Columns(cols.begin, cols.size());
}

// A product reads down the columns of a transposed a. Long strides would put them all in a few of
// the cache's sets.
Matrix CopyClose(const Matrix a, float* room) {
  const Matrix copy(room, a.rows(), a.cols(), a.dtype(), a.device());
  for (int64_t row = 0; row < a.rows(); ++row) {
    if (row + 8 < a.rows()) PrefetchRow(a.Row(row + 8), a.cols());
    ForChunks(a.cols(), [from = a.Row(row), to = copy.Row(row)](auto chunk)
                            HWY_ATTR { chunk.Store(chunk.Load(from), to); });
  }
  return copy;
}

// Packs a piece of b at a time. The epilogue runs on each band of rows while that is in cache.
void MultiplyBlock(const op::Gemm& op, Block block, Scratch& scratch) {
  constexpr int64_t kBandRows = 48;
  const int64_t uses = op.transpose_a ? INT64_MAX : block.rows.size();
  const bool packs = !PackedMatrix::IsReadInPlace(op.transpose_b, uses, op.depth());
  const int64_t passes =
      packs ? std::max<int64_t>(1, DivideRoundingUp(op.depth(), PackedMatrix::kBestDepth)) : 1;
  const int64_t best_cols = PackedMatrix::BestCols(op.depth());
  const int64_t band_room = kBandRows * PackedMatrix::kBestDepth;
  float* room =
      packs ? scratch.Get<float>(band_room +
                                 PackedMatrix::FloatsNeeded(
                                     std::min(op.depth(), PackedMatrix::kBestDepth), best_cols)) +
                  band_room
            : nullptr;
  for (int64_t col = block.cols.begin; col < block.cols.end; col += best_cols) {
    const Range cols{col, std::min(block.cols.end, col + best_cols)};
    for (int64_t pass = 0; pass < passes; ++pass) {
      const Range depth = Share(op.depth(), pass, passes, kFloatsInLine);
      const WriteMode mode = pass > 0 || op.c.adds() ? WriteMode::kAdd : WriteMode::kOverwrite;
      const PackedMatrix b(PartOf(op.b, op.transpose_b, depth, cols), op.transpose_b, uses, room);
      for (int64_t row = block.rows.begin; row < block.rows.end; row += kBandRows) {
        const Range rows{row, std::min(block.rows.end, row + kBandRows)};
        const Matrix a = PartOf(op.a, op.transpose_a, rows, depth);
        b.Multiply(op.transpose_a ? CopyClose(a, room - band_room) : a,
                   {PartOf(op.c, false, rows, cols), mode}, op.transpose_a);
        if (pass + 1 == passes && !op.epilogue.empty()) ApplyEpilogue(op, {rows, cols});
      }
    }
  }
}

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

// Into how many parts the sums are cut. A weight's gradient sums over the batch, each of whose rows
// is in the cache of one thread. If there are many, it is cheaper to pass partial sums around.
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

// Task `task` of a product.
void MultiplyShare(const op::Gemm& op, Grid grid, int task, Scratch& scratch) {
  const Block block{Share(op.c.rows(), task / grid.col_parts, grid.row_parts),
                    Share(op.c.cols(), task % grid.col_parts, grid.col_parts, kFloatsInLine)};
  if (block.rows.size() == 0 || block.cols.size() == 0) return;
  if (!SuitsBlas(op)) return MultiplyBlock(op, block, scratch);
  MultiplyWithBlas(op, block.rows, block.cols);
  if (!op.epilogue.empty()) ApplyEpilogue(op, block);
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

class CpuLinear final : public op::LinearKernels {
 public:
  explicit CpuLinear(Context& context) : context_(context) {}

  void Run(const op::Gemm& op) override {
    // Sixteen multiplications take about as long as moving one float.
    const int64_t cost = op.b.size() * (1 + op.c.rows() / 16) + op.c.size();
    const int tasks = context_.pool().TasksFor(cost);
    if (const int parts = ChooseDepthParts(op, tasks); parts > 1)
      return MultiplyInParts(context_, op, tasks, parts);
    const Grid grid = ChooseGrid(op, tasks);
    context_.pool().Run(grid.row_parts * grid.col_parts, [&](int task) HWY_ATTR {
      MultiplyShare(op, grid, task, context_.task_scratch(task));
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
