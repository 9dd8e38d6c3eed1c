// The CPU kernels of math/ops/table.h.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/table.cc"
#include <hwy/foreach_target.h>

#include "base/check.h"
#include "math/cpu/row_groups.h"
#include "math/cpu/simd-inl.h"
#include "math/packed_weight.h"
#include "math/weight_codec.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

// Lookups in a large table all miss the cache, so rows are prefetched this many ids ahead.
constexpr int64_t kLookAhead = 16;
// The cost of a cache miss, in the units of ThreadPool::TasksFor.
constexpr int64_t kMissCost = 64;

HWY_INLINE void PrefetchTableRow(const op::Lookup& op, int64_t position) {
  const int64_t row = op.bags.TableRow(position);
  if (row < 0 || row >= op.table.rows()) return;
  if (op.table.dtype() == DType::kFloat32) return PrefetchRow(op.table.Row(row), op.table.cols());
  if (!op.table.is_packed())
    return PrefetchRow(reinterpret_cast<const float*>(op.table.Row<Half>(row)),
                       op.table.cols() / 2);
  PrefetchRow(reinterpret_cast<const float*>(PackedRow(op.table, row).Word(0)),
              op.table.packing().PanelBytes(op.table.cols()) / int64_t{sizeof(float)});
}

// Returns a table row as floats. A row of another type is converted into the buffer `wide`.
HWY_INLINE const float* FloatRow(const Matrix& table, int64_t row, float* wide) {
  if (table.dtype() == DType::kFloat32) return table.Row(row);
  const Packing packing = table.packing();
  if (table.is_packed() && (packing.format != WeightFormat::kFloat16 || packing.panel_rows > 1)) {
    UnpackRow(table, row, wide);
    return wide;
  }
  const Half* halves = table.is_packed() ? reinterpret_cast<Half*>(PackedRow(table, row).Word(0))
                                         : table.Row<Half>(row);
  int64_t col = 0;
#if HWY_ARCH_X86 && \
    HWY_TARGET <= HWY_AVX2  // Elsewhere Highway's conversion loses infinity and NaN.
  for (const hn::Rebind<hwy::float16_t, Tag> narrow; col + kLanes <= table.cols(); col += kLanes) {
    const auto* from = reinterpret_cast<const hwy::float16_t*>(halves + col);
    hn::StoreU(hn::PromoteTo(Tag(), hn::LoadU(narrow, from)), Tag(), wide + col);
  }
#endif
  for (; col < table.cols(); ++col) wide[col] = static_cast<float>(halves[col]);
  return wide;
}

void LookupBags(const op::Lookup op, Range range, Scratch& scratch) {
  const Bags& bags = op.bags;
  const int64_t cols = op.table.cols();
  float* wide = op.table.dtype() != DType::kFloat32 ? scratch.Get<float>(cols) : nullptr;
  const int64_t range_end = bags.Start(range.end);
  int64_t prefetched = bags.Start(range.begin);
  for (int64_t bag = range.begin; bag < range.end; ++bag) {
    float* y = op.y.Row(bag);
    int64_t pooled = 0;
    const int64_t end = bags.Start(bag + 1);
    for (int64_t position = bags.Start(bag); position < end; ++position) {
      while (prefetched < std::min(range_end, position + kLookAhead)) {
        PrefetchTableRow(op, prefetched++);
      }
      const int64_t row = bags.TableRow(position);
      if (row < 0 || row >= op.table.rows()) {
        throw Error(DescribeBadId(bag, row + bags.first_id,
                                  {bags.first_id, static_cast<int32_t>(op.table.rows())}));
      }
      if (row == bags.padding_row && bags.pooling != Pooling::kNone) continue;
      const float* values = FloatRow(op.table, row, wide);
      if (bags.pooling == Pooling::kMax) {
        KeepLarger(values, position, pooled == 0, cols, y, op.winners.Row<int32_t>(bag));
      } else {
        ForChunks(cols,
                  [=](auto chunk) HWY_ATTR { chunk.Write(chunk.Load(values), y, pooled > 0); });
      }
      ++pooled;
    }
    if (pooled == 0) {
      std::fill_n(y, cols, 0.0F);
      if (bags.pooling == Pooling::kMax) std::fill_n(op.winners.Row<int32_t>(bag), cols, kNoRow);
    } else if (bags.pooling == Pooling::kMean) {
      const Real share = 1 / static_cast<float>(pooled);
      ForChunks(cols, [=](auto chunk) HWY_ATTR { chunk.Store(chunk.Load(y) * share, y); });
    }
  }
}

void SumGroup(const op::LookupBackward& op, const RowGroups& groups, int64_t place) {
  const int64_t cols = op.dy.cols();
  float* sum = op.dtable.values.Row(place);
  bool add = place < groups.rows_before;
  for (int32_t at = groups.first[place]; at != RowGroups::kEnd; at = groups.uses[at].next) {
    const int32_t bag = groups.uses[at].bag;
    const float* dy = op.dy.Row(bag);
    if (op.bags.pooling == Pooling::kMax) {
      const auto* winners = op.winners.Row<int32_t>(bag);
      for (int64_t col = 0; col < cols; ++col) {
        sum[col] = (add ? sum[col] : 0) + (winners[col] == at ? dy[col] : 0);
      }
    } else {
      const Real share = groups.shares[bag];
      ForChunks(cols, [=](auto chunk) HWY_ATTR { chunk.Write(chunk.Load(dy) * share, sum, add); });
    }
    add = true;
  }
}

void Run(Context& context, const op::Lookup& op) {
  const int64_t cost = op.bags.ids.size() * (op.table.cols() + kMissCost);
  context.Split(op.bags.count(), 1, cost, [&](Range bags, int task) HWY_ATTR {
    LookupBags(op, bags, context.task_scratch(task));
  });
}

void Run(Context& context, const op::LookupBackward& op) {
  const RowGroups groups = GroupByRow(op, context.scratch());
  ForRows(context, UsedValues(op.dtable), 2,
          [op, groups](int64_t place) HWY_ATTR { SumGroup(op, groups, place); });
}

void Run(Context& context, const op::ScatterRows& op) {
  if (!op.y.adds()) {
    ForRows(context, op.y, 1, [op](int64_t row) { std::fill_n(op.y.Row(row), op.y.cols(), 0.0F); });
  }
  ForElements(context, UsedValues(op.x), 3, [op](int64_t place, auto chunk) HWY_ATTR {
    chunk.Write(chunk.Load(op.x.values.Row(place)), op.y.Row(*op.x.rows.Row<int32_t>(place)), true);
  });
}

std::unique_ptr<op::TableKernels> NewTableKernels(Context& context) {
  return op::TableKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Table)
#endif
