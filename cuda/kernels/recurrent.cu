// The CUDA kernels of math/ops/recurrent.h. With a small weight, a time step is one launch, which
// does its product too. With a large one, the product dominates, and cuBLAS does it first.

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/team.cuh"

namespace paddle_lite::gpu {
namespace {

// The accessor that the cell formulas load and store through. Each thread has one hidden unit.
struct OneUnit {
  int64_t unit;

  __device__ float Load(const float* row) const { return row[unit]; }
  __device__ void Store(float value, float* row) const { row[unit] = value; }
};

// Up to an LSTM of 362 units. Each launch of the fused kernel reads all of it from the L2 cache.
bool IsSmall(const op::Recurrence& recurrence) { return recurrence.weight.size() <= 1 << 19; }

// The sequences sorted longest first, as in PyTorch's PackedSequence, so those still active at any
// time step are a prefix. The rows of the matrices are in this order.
struct Lineup {
  // Each of these two pairs alternates between time steps, because one thread may write the next
  // step's values while another still reads the last's. All the matrices start as zeros.
  Matrix gates[2];  // As wide as all the gates.
  Matrix units[2];
  Matrix carried;
  Matrix transposed_weight;
  int32_t* order;
};

// The order is computed on the GPU, because a replayed CUDA graph cannot upload it.
Lineup LineUp(Context& context, const op::Recurrence& recurrence) {
  const Sequences sequences = recurrence.sequences;
  const int64_t count = sequences.count();
  const int64_t width = recurrence.gates.cols();
  const int64_t size = recurrence.size();
  const int64_t cols = 2 * width + 3 * size;
  const int64_t weights = IsSmall(recurrence) ? recurrence.weight.size() : 0;
  auto* memory = context.Scratch<float>(weights + count * (cols + 1));
  const Matrix all(memory + weights, count, cols, DType::kFloat32, Device::kGpu);
  FillMatrix(context, all, 0);
  auto* order = all.Row<int32_t>(count);
  ForItems(context, count, [sequences, order] __device__(int64_t sequence) {
    const int64_t length = sequences.Length(sequence);
    int64_t rank = 0;
    for (int64_t other = 0; other < sequences.count(); ++other) {
      rank += sequences.Length(other) + (other < sequence ? 1 : 0) > length ? 1 : 0;
    }
    order[rank] = static_cast<int32_t>(sequence);
  });
  return {{all.Columns(0, width), all.Columns(width, width)},
          {all.Columns(2 * width, size), all.Columns(2 * width + size, size)},
          all.Columns(2 * width + 2 * size, size),
          Matrix(memory, size, weights / size, DType::kFloat32, Device::kGpu),
          order};
}

// One time step: y = x weight^T for the first rows of x, followed by cell(rank, unit) for `count`
// sequences. A unit's columns of y are `size` apart.
struct TimeStep {
  Matrix x;
  Matrix weight;
  Matrix y;
  int64_t count;
  int64_t size;
};

// A team takes one unit of four sequences, so that each weight that it loads is used four times.
template <typename CellBody>
void RunFusedStep(const Context& context, const TimeStep& step, const CellBody& cell) {
  const int team_size =
      std::clamp(Team::SizeFor(ChunksIn(step.x.cols()) / 2 + 1), int{kLanes}, int{kWarpThreads});
  ForTeams(context, DivideRoundingUp(step.count, kLanes) * step.size, team_size,
           [step, cell] __device__(Team team, int64_t item) {
             const int64_t first = item / step.size * kLanes;
             const int64_t unit = item % step.size;
             const int64_t own = first + team.rank();
             for (int64_t col = unit; col < step.y.cols() && first < step.x.rows();
                  col += step.size) {
               Quad dots = 0.0F;
               team.ForChunks(step.x.cols(), [&](Chunk chunk) {
                 const Quad weights = chunk.Load(step.weight.Row(col));
                 dots = dots + EachLane([&](int lane) {
                          return first + lane < step.x.rows()
                                     ? SumOfLanes(weights * chunk.Load(step.x.Row(first + lane)))
                                     : 0;
                        });
               });
               for (int lane = 0; lane < kLanes; ++lane) {
                 const float dot = team.SumOf(dots[lane]);
                 if (team.rank() == lane && own < step.x.rows()) step.y.Row(own)[col] = dot;
               }
             }
             if (team.rank() < kLanes && own < step.count) cell(own, unit);
           });
}

void Run(Context& context, const op::Recur& op) {
  if (op.y.size() == 0) return;
  const Sequences& sequences = op.recurrence.sequences;
  const int64_t size = op.recurrence.size();
  const Lineup lineup = LineUp(context, op.recurrence);
  const Matrix products = lineup.gates[0];
  if (op.state) {
    ForElements(context, lineup.units[0], [=] __device__(int64_t rank, Chunk chunk) {
      chunk.Store(chunk.Load(op.state.Row(lineup.order[rank])), lineup.units[0].Row(rank));
    });
  }
  for (int64_t turn = 0, count = 0; (count = sequences.CountLongerThan(turn)) > 0; ++turn) {
    const Matrix previous = lineup.units[turn % 2];
    const Matrix next = lineup.units[1 - turn % 2];
    const auto cell = [op, products, previous, next, size, turn, carried = lineup.carried,
                       order = lineup.order] __device__(int64_t rank, int64_t unit) {
      const int64_t sequence = order[rank];
      StepCell(op,
               {.sequence = sequence,
                .row = op.recurrence.RowAt(sequence, turn),
                .product = products.Row(rank),
                .previous = previous.Row(rank),
                .next = next.Row(rank),
                .cell = op.state ? op.state.Row(sequence) + size : carried.Row(rank)},
               OneUnit{unit});
    };
    const Matrix x = previous.Rows(0, turn > 0 || op.state ? count : 0);
    if (IsSmall(op.recurrence)) {
      RunFusedStep(context, {x, op.recurrence.weight, products, count, size}, cell);
      continue;
    }
    if (x.rows() > 0) {
      context.blas().Multiply(Product::Of(
          {.a = x, .b = op.recurrence.weight, .transpose_b = true, .c = products.Rows(0, count)}));
    }
    ForValues(context, count, size, cell);
  }
}

void Run(Context& context, const op::RecurBackward& op) {
  if (op.dy.size() == 0) return;
  const Sequences& sequences = op.recurrence.sequences;
  const int64_t size = op.recurrence.size();
  const Lineup lineup = LineUp(context, op.recurrence);
  const Matrix weight = op.recurrence.weight;
  const Matrix transposed = lineup.transposed_weight;
  const Matrix through_weight = lineup.units[0];
  ForItems(context, transposed.size(), [weight, transposed] __device__(int64_t item) {
    transposed.Row(0)[item] = weight.Row(item % weight.rows())[item / weight.rows()];
  });
  for (int64_t turn = sequences.Longest() - 1; turn >= 0; --turn) {
    const int64_t count = sequences.CountLongerThan(turn);
    const Matrix dproducts = lineup.gates[turn % 2];
    const auto cell = [op, through_weight, dproducts, turn, carried = lineup.carried,
                       order = lineup.order] __device__(int64_t rank, int64_t unit) {
      StepCellBack(op,
                   {.row = op.recurrence.RowAt(order[rank], turn),
                    .through_weight = through_weight.Row(rank),
                    .bypass = carried.Row(rank),
                    .dproduct = dproducts.Row(rank)},
                   OneUnit{unit});
    };
    const Matrix x = lineup.gates[1 - turn % 2].Rows(0, sequences.CountLongerThan(turn + 1));
    if (IsSmall(op.recurrence)) {
      RunFusedStep(context, {x, transposed, through_weight, count, size}, cell);
      continue;
    }
    if (x.rows() > 0)
      context.blas().Multiply(
          Product::Of({.a = x, .b = weight, .c = through_weight.Rows(0, x.rows())}));
    ForValues(context, count, size, cell);
  }
}

}  // namespace

std::unique_ptr<op::RecurrentKernels> MakeRecurrentKernels(Context& context) {
  return op::RecurrentKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace paddle_lite::gpu
