// The CPU kernels of math/ops/recurrent.h.
//
// If there are enough sequences, threads divide them and never synchronise. Otherwise they divide
// the hidden units and synchronise after each time step (a "turn"). Either way, each thread packs
// its part of the weight once.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/recurrent.cc"
#include <hwy/foreach_target.h>

#include <array>
#include <numeric>
#include <optional>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {

#include "math/cpu/packed_matrix-inl.h"

namespace {

// Sequences sorted longest first, as in PyTorch's PackedSequence, so those still active at any time
// step are a prefix. It also holds four work matrices, with one row per sequence in that order.
class SortedSequences {
 public:
  // `widths` are the numbers of columns of the work matrices, which start as zeros.
  SortedSequences(const Sequences& sequences, Range chosen, const std::array<int64_t, 4>& widths,
                  Scratch& scratch)
      : sequences_(sequences) {
    const int64_t count = chosen.size();
    int64_t floats = 0;
    for (const int64_t width : widths) floats += count * InOddLines(width);
    auto* room = scratch.Get<float>(floats + count);
    std::fill_n(room, floats, 0.0F);
    for (size_t i = 0; i < widths.size(); room += count * InOddLines(widths[i++])) {
      matrices_[i] = Matrix(room, count, InOddLines(widths[i]), DType::kFloat32, Device::kCpu)
                         .Columns(0, widths[i]);
    }
    order_ = {reinterpret_cast<int32_t*>(room), static_cast<size_t>(count)};
    std::iota(order_.begin(), order_.end(), chosen.begin);
    std::ranges::sort(order_, {},
                      [this](int32_t i) { return std::pair(-sequences_.Length(i), i); });
  }

  const Matrix& matrix(int64_t index) const { return matrices_[index]; }
  int64_t sequence(int64_t rank) const { return order_[rank]; }
  int64_t size() const { return std::ssize(order_); }
  int64_t turns() const { return order_.empty() ? 0 : sequences_.Length(order_[0]); }
  int64_t CountAt(int64_t turn) const {
    return std::ranges::partition_point(order_,
                                        [&](int32_t i) { return sequences_.Length(i) > turn; }) -
           order_.begin();
  }

 private:
  const Sequences& sequences_;
  std::array<Matrix, 4> matrices_;
  std::span<int32_t> order_;
};

// The rows of one time step lie a whole sequence apart, which defeats the hardware prefetcher.
void PrefetchGates(const op::Recurrence& recurrence, int64_t row, Range units) {
  for (int64_t gate = 0; gate < GateCount(recurrence.cell); ++gate) {
    PrefetchRow(recurrence.gates.Row(row) + gate * recurrence.size() + units.begin, units.size());
  }
}

// One thread's slice of the weight: a packed matrix per gate going forward, and just one backward.
using Slice = std::array<PackedMatrix, 4>;

class ForwardPass {
 public:
  ForwardPass(const op::Recur& op, Range sequences, Scratch& scratch)
      : op_(op),
        size_(op.recurrence.size()),
        sorted_(op.recurrence.sequences, sequences,
                {size_, size_, size_, op.recurrence.gates.cols()}, scratch) {
    for (int64_t rank = 0; op.state && rank < sorted_.size(); ++rank) {
      std::copy_n(op.state.Row(sorted_.sequence(rank)), size_, outputs(0).Row(rank));
    }
  }

  const SortedSequences& sorted() const { return sorted_; }

  Slice Pack(Range units, Scratch& scratch) const {
    const op::Recurrence& recurrence = op_.recurrence;
    const int64_t each = PackedMatrix::FloatsNeeded(size_, units.size());
    auto* room = scratch.Get<float>(GateCount(recurrence.cell) * each);
    Slice slice;
    for (int64_t gate = 0; gate < GateCount(recurrence.cell); ++gate) {
      slice[gate] = PackedMatrix(recurrence.weight.Rows(gate * size_ + units.begin, units.size()),
                                 true, op_.y.rows(), room + gate * each);
    }
    return slice;
  }

  void RunStep(int64_t turn, Range units, const Slice& slice) const {
    const op::Recur op = op_;  // With a copy, the compiler knows that no store changes it.
    const int64_t count = sorted_.CountAt(turn);
    const Matrix products = sorted_.matrix(3).Rows(0, count);
    for (int64_t gate = 0; gate < GateCount(op.recurrence.cell) && (turn > 0 || op.state); ++gate) {
      slice[gate].Multiply(outputs(turn).Rows(0, count),
                           products.Columns(gate * size_ + units.begin, units.size()));
    }
    for (int64_t rank = 0; rank < count; ++rank) {
      if (rank + 2 < count)
        PrefetchGates(op.recurrence, op.recurrence.RowAt(sorted_.sequence(rank + 2), turn), units);
      const int64_t sequence = sorted_.sequence(rank);
      const CellStep step{
          .sequence = sequence,
          .row = op.recurrence.RowAt(sequence, turn),
          .product = products.Row(rank),
          .previous = outputs(turn).Row(rank),
          .next = outputs(turn + 1).Row(rank),
          .cell = op.state ? op.state.Row(sequence) + size_ : sorted_.matrix(2).Row(rank)};
      ForChunks(units, [&](auto chunk) HWY_ATTR { StepCell(op, step, chunk); });
    }
  }

 private:
  // The hidden state is double-buffered, because one thread may write the next while another still
  // reads the last.
  const Matrix& outputs(int64_t turn) const { return sorted_.matrix(turn % 2); }

  const op::Recur& op_;
  int64_t size_;
  SortedSequences sorted_;
};

class BackwardPass {
 public:
  BackwardPass(const op::RecurBackward& op, Range sequences, Scratch& scratch)
      : op_(op),
        sorted_(
            op.recurrence.sequences, sequences,
            {op.recurrence.gates.cols(), op.recurrence.gates.cols(), op.dy.cols(), op.dy.cols()},
            scratch) {}

  const SortedSequences& sorted() const { return sorted_; }

  Slice Pack(Range units, Scratch& scratch) const {
    const Matrix columns = op_.recurrence.weight.Columns(units.begin, units.size());
    return {
        PackedMatrix(columns, false, op_.dy.rows(),
                     scratch.Get<float>(PackedMatrix::FloatsNeeded(columns.rows(), units.size())))};
  }

  void RunStep(int64_t turns_done, Range units, const Slice& slice) const {
    const op::RecurBackward op = op_;
    const int64_t turn = sorted_.turns() - 1 - turns_done;
    const Matrix& through_weight = sorted_.matrix(2);
    const int64_t count_after = sorted_.CountAt(turn + 1);
    slice[0].Multiply(dproducts(turn + 1).Rows(0, count_after),
                      through_weight.Rows(0, count_after).Columns(units.begin, units.size()));
    for (int64_t rank = 0, count = sorted_.CountAt(turn); rank < count; ++rank) {
      if (rank + 2 < count) {
        const int64_t ahead = op.recurrence.RowAt(sorted_.sequence(rank + 2), turn);
        PrefetchGates(op.recurrence, ahead, units);
        PrefetchRow(op.recurrence.memory.Row(ahead) + units.begin, units.size());
        PrefetchRow(op.dy.Row(ahead) + units.begin, units.size());
      }
      const CellStepBack step{.row = op.recurrence.RowAt(sorted_.sequence(rank), turn),
                              .through_weight = through_weight.Row(rank),
                              .bypass = sorted_.matrix(3).Row(rank),
                              .dproduct = dproducts(turn).Row(rank)};
      ForChunks(units, [&](auto chunk) HWY_ATTR { StepCellBack(op, step, chunk); });
    }
  }

 private:
  const Matrix& dproducts(int64_t turn) const { return sorted_.matrix(turn % 2); }

  const op::RecurBackward& op_;
  SortedSequences sorted_;
};

// Splits the sequences into `parts` ranges with equal numbers of steps, and returns range `part`.
// The matrix products before and after split their rows in the same way.
Range ShareOfSequences(const Sequences& sequences, int part, int parts) {
  const auto start_of = [&](int number) {
    const auto starts = sequences.host_offsets.first(sequences.count());
    return std::ranges::lower_bound(starts, sequences.steps() * number / parts) - starts.begin();
  };
  return {start_of(part), start_of(part + 1)};
}

class CpuRecurrent final : public op::RecurrentKernels {
 public:
  explicit CpuRecurrent(Context& context)
      : context_(context),
        slices_(context.pool().threads()),
        team_scratch_(context.pool().threads()),
        forward_(team_scratch_.size()),
        backward_(team_scratch_.size()) {}

  void Run(const op::Recur& op) override { RunSteps(op, forward_); }
  void Run(const op::RecurBackward& op) override { RunSteps(op, backward_); }

 private:
  // Threads divide the units instead if each would have fewer sequences than this, or if the weight
  // is too large for their caches. Reading the whole weight at every step then costs more than
  // synchronising. In other cases, dividing the units is no faster on an Ice Lake Xeon.
  static constexpr int64_t kLeastSequences = 4;
  static constexpr int64_t kLargestWeight = 1 << 20;

  template <typename Op, typename Pass>
  void RunSteps(const Op& op, std::vector<std::optional<Pass>>& passes) {
    const op::Recurrence& recurrence = op.recurrence;
    const Sequences& sequences = recurrence.sequences;
    ThreadPool& pool = context_.pool();
    const int64_t weights = recurrence.weight.size();
    const int teams = weights > kLargestWeight
                          ? 1
                          : static_cast<int>(std::clamp<int64_t>(
                                sequences.count() / kLeastSequences, 1,
                                pool.TasksFor(weights * (1 + sequences.steps() / 16))));
    const auto members = static_cast<int>(std::min<int64_t>(
        {pool.threads() / teams, DivideRoundingUp(recurrence.size(), kFloatsInLine),
         pool.TasksFor(weights * (1 + sequences.count() / teams / 16))}));
    const auto start = [&](int team) HWY_ATTR {
      passes[team].emplace(op, ShareOfSequences(sequences, team, teams), team_scratch_[team]);
    };
    const auto run_step = [&](int task, int64_t done) HWY_ATTR {
      const Pass& pass = *passes[task / members];
      const Range units = Share(recurrence.size(), task % members, members, kFloatsInLine);
      if (done == 0) slices_[task] = pass.Pack(units, context_.task_scratch(task));
      if (done < pass.sorted().turns()) pass.RunStep(done, units, slices_[task]);
    };
    if (members == 1) {
      return pool.Run(teams, [&](int team) HWY_ATTR {
        start(team);
        for (int64_t done = 0; done < passes[team]->sorted().turns(); ++done) run_step(team, done);
      });
    }
    pool.Run(teams, start);
    for (int64_t done = 0, turns = sequences.Longest(); done < turns; ++done) {
      pool.Run(teams * members, [&](int task) HWY_ATTR { run_step(task, done); });
    }
  }

  Context& context_;
  std::vector<Slice> slices_;          // One per thread.
  std::vector<Scratch> team_scratch_;  // One per team: the threads that share sequences.
  std::vector<std::optional<ForwardPass>> forward_;
  std::vector<std::optional<BackwardPass>> backward_;
};

std::unique_ptr<op::RecurrentKernels> NewRecurrentKernels(Context& context) {
  return std::make_unique<CpuRecurrent>(context);
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Recurrent)
#endif
