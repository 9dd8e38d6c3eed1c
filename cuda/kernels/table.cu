// The CUDA kernels of math/ops/table.h.

#include "cuda/kernels/launch.cuh"
#include "cuda/kernels/report.cuh"
#include "cuda/kernels/row_groups.cuh"
#include "math/packed_weight.h"

namespace paddle_lite::gpu {
namespace {

__device__ float TableValue(const Matrix& table, int64_t row, int64_t col) {
  if (table.is_packed()) return PackedRow(table, row)[col];
  return table.dtype() == DType::kFloat16 ? static_cast<float>(table.Row<Half>(row)[col])
                                          : table.Row(row)[col];
}

__device__ Quad TableValues(const Matrix& table, int64_t row, Chunk chunk) {
  if (table.dtype() == DType::kFloat32) return chunk.Load(table.Row(row));
  return EachLane([&](int lane) {
    const int64_t col = chunk.start() + lane;
    return col < table.cols() ? TableValue(table, row, col) : 0;
  });
}

// Calls body(position, table row) for the ids that a bag pools, and returns their number. An id
// outside the table is skipped, and the thread of column 0 reports it.
template <typename Body>
__device__ int64_t ForPooledRows(const op::Lookup& op, const FaultSite& site, int64_t bag,
                                 int64_t col, const Body& body) {
  int64_t pooled = 0;
  const int64_t end = op.bags.Start(bag + 1);
  for (int64_t position = op.bags.Start(bag); position < end; ++position) {
    const int64_t row = op.bags.TableRow(position);
    if (row < 0 || row >= op.table.rows()) {
      if (col == 0) Report(site, position, bag, row + op.bags.first_id);
    } else if (row != op.bags.padding_row || op.bags.pooling == Pooling::kNone) {
      body(position, row);
      ++pooled;
    }
  }
  return pooled;
}

void PoolBySum(const Context& context, const op::Lookup& op, const FaultSite& site) {
  ForElements(context, op.y, [op, site] __device__(int64_t bag, Chunk chunk) {
    Quad sum = 0.0F;
    const int64_t pooled = ForPooledRows(op, site, bag, chunk.start(), [&](int64_t, int64_t row) {
      sum = sum + TableValues(op.table, row, chunk);
    });
    const bool divides = op.bags.pooling == Pooling::kMean && pooled > 0;
    chunk.Store(divides ? sum * (1 / static_cast<float>(pooled)) : sum, op.y.Row(bag));
  });
}

// NaN counts as the maximum, so that it propagates.
void PoolByMax(const Context& context, const op::Lookup& op, const FaultSite& site) {
  ForValues(context, op.y.rows(), op.y.cols(), [op, site] __device__(int64_t bag, int64_t col) {
    float largest = 0;
    int64_t winner = kNoRow;
    ForPooledRows(op, site, bag, col, [&](int64_t position, int64_t row) {
      const float value = TableValue(op.table, row, col);
      if (winner != kNoRow && (value <= largest || std::isnan(largest))) return;
      largest = value;
      winner = position;
    });
    op.y.Row(bag)[col] = largest;
    op.winners.Row<int32_t>(bag)[col] = static_cast<int32_t>(winner);
  });
}

// The gradient that the id at `position` receives.
__device__ Quad GradientOfUse(const op::LookupBackward& op, RowGroups::Use use, int64_t position,
                              Chunk chunk) {
  const Quad dy = chunk.Load(op.dy.Row(use.bag));
  if (op.bags.pooling != Pooling::kMax) return dy * use.share;
  return EachLane([&](int lane) {
    const int64_t col = chunk.start() + lane;
    return col < op.dy.cols() && op.winners.Row<int32_t>(use.bag)[col] == position ? dy[lane] : 0;
  });
}

// The sum of the gradients of the ids in the sorted entries from `begin` to `end`, added to `sum`.
__device__ Quad AddUses(const op::LookupBackward& op, const RowGroups& groups, int64_t begin,
                        int64_t end, Chunk chunk, Quad sum) {
  for (int64_t entry = begin; entry < end; ++entry) {
    const int64_t position = groups.Source(entry) - RowGroups::kFirstId;
    sum = sum + GradientOfUse(op, groups.uses[position], position, chunk);
  }
  return sum;
}

// A frequent id would leave one thread to add all its gradients. So the sorted entries are cut into
// segments of about the square root of their number, and those of a single row are summed first.
struct Segments {
  int64_t length;
  Matrix sums;
};

// Fewer uses than this are quick to add one by one, in exactly the order that the CPU adds them.
constexpr int64_t kShortestSegment = 32;

Segments SumSegments(Context& context, const op::LookupBackward& op, const RowGroups& groups) {
  const int64_t length =
      std::max<int64_t>(kShortestSegment, std::llround(std::sqrt(groups.entries)));
  const int64_t count = DivideRoundingUp(groups.entries, length);
  const Matrix sums(context.SecondScratch<float>(count * op.dy.cols()), count, op.dy.cols(),
                    DType::kFloat32, Device::kGpu);
  ForElements(context, sums, [op, groups, length, sums] __device__(int64_t segment, Chunk chunk) {
    const int64_t begin = segment * length;
    if (begin + length > groups.entries) return;
    const uint32_t row = groups.TableRow(begin);
    if (row == RowGroups::kLeftOut || row != groups.TableRow(begin + length - 1) ||
        groups.Source(begin) < RowGroups::kFirstId)
      return;
    chunk.Store(AddUses(op, groups, begin, begin + length, chunk, 0), sums.Row(segment));
  });
  return {length, sums};
}

void Run(Context& context, const op::Lookup& op) {
  const FaultSite site = context.faults().NewSite(
      FaultKind::kBadId, {op.bags.first_id, static_cast<int32_t>(op.table.rows())});
  if (op.bags.pooling == Pooling::kMax) return PoolByMax(context, op, site);
  PoolBySum(context, op, site);
}

void Run(Context& context, const op::LookupBackward& op) {
  const RowGroups groups = GroupByRow(context, op);
  const Segments segments = SumSegments(context, op, groups);
  ForElements(context, groups.entries, op.dy.cols(),
              [op, groups, segments] __device__(int64_t first, Chunk chunk) {
                if (!groups.StartsGroup(first)) return;
                const bool is_new = groups.Source(first) >= RowGroups::kFirstId;
                float* values =
                    op.dtable.values.Row(is_new ? groups.places[first] : groups.Source(first));
                Quad sum = is_new ? Quad(0) : chunk.Load(values);
                const int64_t end = groups.EndOfGroup(first);
                const int64_t begin = is_new ? first : first + 1;
                int64_t entry = std::min(end, RoundUp(begin, segments.length));
                sum = AddUses(op, groups, begin, entry, chunk, sum);
                for (; entry + segments.length <= end; entry += segments.length)
                  sum = sum + chunk.Load(segments.sums.Row(entry / segments.length));
                chunk.Store(AddUses(op, groups, entry, end, chunk, sum), values);
              });
}

void Run(Context& context, const op::ScatterRows& op) {
  if (!op.y.adds()) FillMatrix(context, op.y, 0);
  ForElements(context, op.x.values, [op] __device__(int64_t place, Chunk chunk) {
    if (place >= *op.x.count.Row<int32_t>(0)) return;
    const int32_t row = *op.x.rows.Row<int32_t>(place);
    if (row >= op.y.rows()) return;  // A bad id, which Lookup has reported.
    chunk.Store(chunk.Load(op.y.Row(row)) + chunk.Load(op.x.values.Row(place)), op.y.Row(row));
  });
}

}  // namespace

std::unique_ptr<op::TableKernels> MakeTableKernels(Context& context) {
  return op::TableKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
