// The CUDA kernels of math/ops/recurrent.h. Each time step is one matrix product and one kernel.

#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/launch.cuh"

namespace paddle_lite::gpu {
namespace {

// The accessor that the cell formulas load and store through. Each thread has one hidden unit.
struct OneUnit {
  int64_t unit;

  __device__ float Load(const float* row) const { return row[unit]; }
  __device__ void Store(float value, float* row) const { row[unit] = value; }
};

// The sequences sorted longest first, as in PyTorch's PackedSequence, so those still active at any
// time step are a prefix. The rows of the matrices are in this order.
struct Lineup {
  Matrix gates;  // As wide as all the gates. All three start as zeros.
  Matrix first;
  Matrix second;
  int32_t* order;
};

// The order is computed on the GPU, because a replayed CUDA graph cannot upload it.
Lineup LineUp(Context& context, const op::Recurrence& recurrence) {
  const Sequences sequences = recurrence.sequences;
  const int64_t count = sequences.count();
  const int64_t width = recurrence.gates.cols();
  const int64_t size = recurrence.size();
  const Matrix all(context.Scratch<float>(count * (width + 2 * size + 1)), count, width + 2 * size,
                   DType::kFloat32, Device::kGpu);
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
  return {all.Columns(0, width), all.Columns(width, size), all.Columns(width + size, size), order};
}

class CudaRecurrent final : public op::RecurrentKernels {
 public:
  explicit CudaRecurrent(Context& context) : context_(context) {}

  void Run(const op::Recur& op) override {
    if (op.y.size() == 0) return;
    const Sequences& sequences = op.recurrence.sequences;
    const int64_t size = op.recurrence.size();
    const Lineup lineup = LineUp(context_, op.recurrence);
    const Matrix products = lineup.gates;
    const Matrix outputs = lineup.first;
    if (op.state) {
      ForElements(context_, outputs, [=] __device__(int64_t rank, Chunk chunk) {
        chunk.Store(chunk.Load(op.state.Row(lineup.order[rank])), outputs.Row(rank));
      });
    }
    for (int64_t turn = 0, count = 0; (count = sequences.CountLongerThan(turn)) > 0; ++turn) {
      if (turn > 0 || op.state) {
        context_.blas().Multiply({.a = outputs.Rows(0, count),
                                  .b = op.recurrence.weight,
                                  .transpose_b = true,
                                  .c = products.Rows(0, count)});
      }
      ForItems(context_, count * size, [=] __device__(int64_t item) {
        const int64_t rank = item / size;
        const int64_t sequence = lineup.order[rank];
        StepCell(op,
                 {.sequence = sequence,
                  .row = op.recurrence.RowAt(sequence, turn),
                  .product = products.Row(rank),
                  .previous = outputs.Row(rank),
                  .next = outputs.Row(rank),
                  .cell = op.state ? op.state.Row(sequence) + size : lineup.second.Row(rank)},
                 OneUnit{item % size});
      });
    }
  }

  void Run(const op::RecurBackward& op) override {
    if (op.dy.size() == 0) return;
    const Sequences& sequences = op.recurrence.sequences;
    const int64_t size = op.recurrence.size();
    const Lineup lineup = LineUp(context_, op.recurrence);
    const Matrix dproducts = lineup.gates;
    const Matrix through_weight = lineup.first;
    for (int64_t turn = sequences.Longest() - 1; turn >= 0; --turn) {
      const int64_t count = sequences.CountLongerThan(turn);
      ForItems(context_, count * size, [=] __device__(int64_t item) {
        const int64_t rank = item / size;
        StepCellBack(op,
                     {.row = op.recurrence.RowAt(lineup.order[rank], turn),
                      .through_weight = through_weight.Row(rank),
                      .bypass = lineup.second.Row(rank),
                      .dproduct = dproducts.Row(rank)},
                     OneUnit{item % size});
      });
      if (turn == 0) break;
      context_.blas().Multiply({.a = dproducts.Rows(0, count),
                                .b = op.recurrence.weight,
                                .c = through_weight.Rows(0, count)});
    }
  }

 private:
  Context& context_;
};

}  // namespace

std::unique_ptr<op::RecurrentKernels> MakeRecurrentKernels(Context& context) {
  return std::make_unique<CudaRecurrent>(context);
}

}  // namespace paddle_lite::gpu
