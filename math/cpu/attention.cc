// The CPU kernels of math/ops/attention.h.
//
// A thread takes one head of one sequence at a time. It packs that head's keys and values, and goes
// through the queries in bands of a few rows, so only one band of the score matrix exists at once.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/attention.cc"
#include <hwy/foreach_target.h>

#include <initializer_list>
#include <numbers>
#include <utility>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {

#include "math/cpu/packed_matrix-inl.h"

#include "math/cpu/cached_attention-inl.h"

namespace {

// Few enough that causal attention skips most of the masked scores.
constexpr int64_t kBandRows = 24;

// One head of one sequence, and the scratch memory for it.
class Head {
 public:
  Head(const op::Attend& op, int64_t item, Scratch& scratch)
      : op_(op),
        sequence_(item / op.heads),
        number_(item % op.heads),
        size_(op.head_size()),
        length_(op.sequences.Length(sequence_)),
        // Enough for backward: three packed matrices of keys or values, a packed band of queries,
        // two bands of scores, and the position bias with its gradient.
        unused_(scratch.Get<float>((3 * RoundUp(length_, kFloatsInLine) + kBandRows) *
                                       RoundUp(op.head_size(), kFloatsInLine) +
                                   2 * PackedMatrix::FloatsNeeded(kBandRows, length_) +
                                   2 * bias_floats())) {}

  int64_t length() const { return length_; }
  int64_t VisibleKeys(int64_t step) const { return op_.Seen({sequence_, step}); }
  // Gives the keys before a step's sliding window a weight of 0.
  void HideOldKeys(int64_t step, float* dots) const {
    std::fill_n(dots, op_.FirstSeen({sequence_, step}), -INFINITY);
  }
  float& LogSumExp(int64_t step) const {
    return op_.log_totals.Row(op_.sequences.Start(sequence_) + step)[number_];
  }

  // This head's block of a matrix that has a row for each step.
  Matrix Steps(const Matrix& matrix) const {
    const int64_t head = HasAllHeads(matrix) ? number_ : number_ / op_.group_size();
    return matrix.Rows(op_.sequences.Start(sequence_), length_).Columns(head * size_, size_);
  }

  // Prefetches the next head's part of a step's row. A head reads only a line or two of each row,
  // which the hardware prefetcher does not follow.
  HWY_INLINE void PrefetchNextHead(int64_t step,
                                   std::initializer_list<const Matrix*> matrices) const {
    if (number_ + 1 == op_.heads || length_ < kBandRows) return;
    const int64_t row = op_.sequences.Start(sequence_) + step;
    for (const Matrix* matrix : matrices) {
      if (HasAllHeads(*matrix)) PrefetchRow(matrix->Row(row) + (number_ + 1) * size_, size_);
    }
  }

  float* Allocate(int64_t floats) { return std::exchange(unused_, unused_ + floats); }

  // Packs this head's keys or values.
  PackedMatrix Pack(const Matrix& matrix, bool transposed) {
    return {Steps(matrix), transposed, length_,
            Allocate(transposed ? PackedMatrix::FloatsNeeded(size_, length_)
                                : PackedMatrix::FloatsNeeded(length_, size_))};
  }

  // The rows are padded to whole vectors, so that no access needs a mask.
  Matrix NewBand() {
    const int64_t cols = RoundUp(length_, kFloatsInLine);
    return {Allocate(kBandRows * cols), kBandRows, cols, DType::kFloat32, Device::kCpu};
  }

  // The position bias is expanded to one value for each offset that occurs in the sequence. The
  // biases of a query's keys are then consecutive, starting at BiasStart(step).
  int64_t BiasStart(int64_t step) const { return length_ - 1 - step; }

  // Returns null if there is no position bias.
  const float* ExpandBias() {
    if (!op_.position_bias) return nullptr;
    float* expanded = Allocate(bias_floats());
    const float* bias = op_.position_bias.Row(number_);
    for (int64_t i = 0; i < bias_floats(); ++i) expanded[i] = bias[BiasColumnAt(i)];
    return expanded;
  }

  float* NewExpandedBiasGradient() {
    float* expanded = Allocate(bias_floats());
    std::fill_n(expanded, bias_floats(), 0.0F);
    return expanded;
  }

  void AddBiasGradient(const float* expanded, const Matrix& dposition_bias) const {
    float* dbias = dposition_bias.Row(number_);
    for (int64_t i = 0; i < bias_floats(); ++i) dbias[BiasColumnAt(i)] += expanded[i];
  }

 private:
  int64_t bias_floats() const { return RoundUp(2 * length_ + kLanes, kFloatsInLine); }
  int64_t BiasColumnAt(int64_t index) const { return op_.BiasColumn(index - (length_ - 1)); }

  bool HasAllHeads(const Matrix& matrix) const { return matrix.cols() == op_.queries.cols(); }

  const op::Attend& op_;
  int64_t sequence_;
  int64_t number_;
  int64_t size_;
  int64_t length_;
  float* unused_;
};

// Overwrites a row of a band with value(chunk) for the `visible` keys, and with zeros from there to
// `cols`. Returns the sum of what it wrote, spread over the lanes.
template <typename Value>
HWY_INLINE Real RewriteVisible(float* row, int64_t visible, int64_t cols, const Value& value) {
  Real sum = 0.0F;
  ForChunks(visible, [&](auto chunk) HWY_ATTR {
    const Chunk<true> whole{chunk.start};
    const Real result = chunk.Padded(value(whole), 0);
    whole.Store(result, row);
    sum = sum + result;
  });
  for (int64_t at = RoundUp(visible, kLanes); at < cols; at += kLanes)
    Chunk<true>{at}.Store(0.0F, row);
  return sum;
}

// Turns a row of dot products into scores, in place, and returns the largest. `bias` may be null.
HWY_INLINE float ScaleAndBias(float* row, int64_t visible, float scale, const float* bias) {
  Real largest = -INFINITY;
  ForChunks(visible, [&](auto chunk) HWY_ATTR {
    const Chunk<true> whole{chunk.start};
    const Real score = MulAdd(whole.Load(row), scale, bias != nullptr ? whole.Load(bias) : 0.0F);
    whole.Store(score, row);
    // Whatever this does with NaN, the score itself still makes the result NaN.
    largest = hn::Max(largest.lanes, chunk.Padded(score, -INFINITY).lanes);
  });
  return MaxOfLanes(largest);
}

void AttendHead(const op::Attend& op, Head& head) {
  const PackedMatrix keys = head.Pack(op.keys, true);
  const PackedMatrix values = head.Pack(op.values, false);
  const Matrix band = head.NewBand();
  const float* bias = head.ExpandBias();
  const Matrix queries = head.Steps(op.queries);
  const Matrix y = head.Steps(op.y);
  const float scale = op.scale();
  for (int64_t first = 0; first < head.length(); first += kBandRows) {
    const int64_t rows = std::min(kBandRows, head.length() - first);
    const Matrix scores = band.Rows(0, rows).Columns(0, head.VisibleKeys(first + rows - 1));
    keys.Multiply(queries.Rows(first, rows), scores);
    // The softmax takes separate loops over the rows, so that the rows' latencies overlap.
    float largest[kBandRows];
    float totals[kBandRows];
    for (int64_t row = 0; row < rows; ++row) {
      head.HideOldKeys(first + row, scores.Row(row));
      largest[row] = ScaleAndBias(scores.Row(row), head.VisibleKeys(first + row), scale,
                                  bias != nullptr ? bias + head.BiasStart(first + row) : nullptr);
    }
    for (int64_t row = 0; row < rows; ++row) {
      head.PrefetchNextHead(first + row, {&op.queries, &op.keys, &op.values, &op.y});
      float* weights = scores.Row(row);
      const Real shift = largest[row];
      totals[row] = SumOfLanes(RewriteVisible(
          weights, head.VisibleKeys(first + row), scores.cols(),
          [&](auto chunk) HWY_ATTR { return ExpOfNonPositive(chunk.Load(weights) - shift); }));
    }
    values.Multiply(scores, y.Rows(first, rows));
    for (int64_t row = 0; row < rows; ++row) {
      head.LogSumExp(first + row) = largest[row] + std::log(totals[row]);
      ForChunks(y.cols(), [share = 1 / totals[row], to = y.Row(first + row)](auto chunk)
                              HWY_ATTR { chunk.Store(chunk.Load(to) * share, to); });
    }
  }
}

// Adds to `dposition_bias`, unless that is absent.
void AttendHeadBackward(const op::AttendBackward& op, Head& head, const Matrix& dposition_bias) {
  const op::Attend& forward = op.forward;
  const PackedMatrix transposed_keys = head.Pack(forward.keys, true);
  const PackedMatrix transposed_values = head.Pack(forward.values, true);
  const PackedMatrix keys = head.Pack(forward.keys, false);
  const Matrix weight_band = head.NewBand();
  const Matrix gradient_band = head.NewBand();
  float* packed_band = head.Allocate(PackedMatrix::FloatsNeeded(kBandRows, forward.head_size()));
  const float* bias = head.ExpandBias();
  float* dbias = dposition_bias ? head.NewExpandedBiasGradient() : nullptr;
  const float scale = forward.scale();
  // The last band attends to every key, so it goes first and overwrites their gradients.
  WriteMode mode = WriteMode::kOverwrite;
  for (int64_t end = head.length(); end > 0; end -= kBandRows, mode = WriteMode::kAdd) {
    const int64_t rows = std::min(kBandRows, end);
    const int64_t first = end - rows;
    const int64_t cols = head.VisibleKeys(end - 1);
    const Matrix queries = head.Steps(forward.queries).Rows(first, rows);
    const Matrix y = head.Steps(forward.y).Rows(first, rows);
    const Matrix dy = head.Steps(op.dy).Rows(first, rows);
    const Matrix weights = weight_band.Rows(0, rows).Columns(0, cols);
    const Matrix ddots = gradient_band.Rows(0, rows).Columns(0, cols);
    transposed_keys.Multiply(queries, weights);
    transposed_values.Multiply(dy, ddots);
    for (int64_t row = 0; row < rows; ++row) {
      head.PrefetchNextHead(first + row,
                            {&forward.queries, &forward.keys, &forward.values, &forward.y, &op.dy,
                             &op.dqueries, &op.dkeys, &op.dvalues});
      float* weight = weights.Row(row);
      float* ddot = ddots.Row(row);
      const int64_t visible = head.VisibleKeys(first + row);
      head.HideOldKeys(first + row, weight);
      const int64_t bias_start = head.BiasStart(first + row);
      const Real logsumexp = head.LogSumExp(first + row);
      const Real dy_dot_y = static_cast<float>(Dot(dy.Row(row), y.Row(row), y.cols()));
      RewriteVisible(weight, visible, cols, [&](auto chunk) HWY_ATTR {
        const Real shift = bias != nullptr ? chunk.Load(bias + bias_start) : 0.0F;
        return ExpOfNonPositive(MulAdd(chunk.Load(weight), scale, shift) - logsumexp);
      });
      const auto dscore = [&](auto chunk) HWY_ATTR {
        return chunk.Load(weight) * (chunk.Load(ddot) - dy_dot_y);
      };
      if (dbias != nullptr) {
        ForChunks(visible, [&](auto chunk) HWY_ATTR {
          chunk.Write(dscore(chunk), dbias + bias_start, /*add=*/true);
        });
      }
      RewriteVisible(ddot, visible, cols,
                     [&](auto chunk) HWY_ATTR { return dscore(chunk) * scale; });
    }
    keys.Multiply(ddots, head.Steps(op.dqueries).Rows(first, rows));
    PackedMatrix(queries, false, cols, packed_band)
        .Multiply(ddots, {head.Steps(op.dkeys).Rows(0, cols), mode}, true);
    PackedMatrix(dy, false, cols, packed_band)
        .Multiply(weights, {head.Steps(op.dvalues).Rows(0, cols), mode}, true);
  }
  if (dbias != nullptr) head.AddBiasGradient(dbias, dposition_bias);
}

void SumGroups(Context& context, const op::Attend& op, const Matrix& by_head, const Matrix& sums) {
  const int64_t size = op.head_size();
  const int64_t group = op.group_size();
  ForRows(context, by_head, 1, [&](int64_t row) HWY_ATTR {
    for (int64_t col = 0; col < sums.cols(); col += size)
      SumRows(by_head.Row(row) + col * group, group, size, size, sums.Row(row) + col,
              /*add=*/false);
  });
}

// Calls body(head, task) for each head of each sequence. The work grows with the square of a
// sequence's length, so threads get equal shares of that rather than equal numbers of heads.
template <typename Body>
void ForHeads(Context& context, const op::Attend& op, const Body& body) {
  const auto work_of = [&](int64_t item) {
    const int64_t length = op.sequences.Length(item / op.heads);
    return length * (length + kBandRows);
  };
  const int64_t items = op.sequences.count() * op.heads;
  int64_t total = 0;
  for (int64_t item = 0; item < items; ++item) total += work_of(item);
  context.Split(total, 1, total * op.head_size() / 2, [&](Range share, int task) HWY_ATTR {
    for (int64_t item = 0, before = 0; item < items; before += work_of(item++)) {
      const int64_t middle = before + work_of(item) / 2;
      if (work_of(item) == 0 || middle < share.begin || middle >= share.end) continue;
      Head head(op, item, context.task_scratch(task));
      body(head, task);
    }
  });
}

void Run(Context& context, const op::Attend& op) {
  ForHeads(context, op, [&](Head& head, int) HWY_ATTR { AttendHead(op, head); });
}

void Run(Context& context, const op::AttendWithKvCache& op) {
  AppendToPages(context, op);
  AttendToPages(context, op);
}

// Each thread sums its own gradient of the position bias, and those are added in order. Likewise
// each query head of a group has its own gradient of the keys and values, so that threads can
// divide a group.
void Run(Context& context, const op::AttendBackward& op) {
  const Matrix& dbias = op.dposition_bias;
  const int threads = context.pool().threads();
  const bool grouped = op.forward.group_size() > 1;
  auto* scratch =
      context.scratch().Get<float>(threads * dbias.size() + (grouped ? 2 * op.dy.size() : 0));
  op::AttendBackward by_head = op;
  if (grouped) {
    const Matrix both(scratch + threads * dbias.size(), 2 * op.dy.rows(), op.dy.cols(),
                      DType::kFloat32, Device::kCpu);
    by_head.dkeys = both.Rows(0, op.dy.rows());
    by_head.dvalues = both.Rows(op.dy.rows(), op.dy.rows());
  }
  const Matrix partial(scratch, threads * dbias.rows(), dbias.cols(), dbias.dtype(), Device::kCpu);
  std::fill_n(partial.Row(0), partial.size(), 0.0F);
  ForHeads(context, op.forward, [&](Head& head, int task) HWY_ATTR {
    AttendHeadBackward(by_head, head, partial.Rows(task * dbias.rows(), dbias.rows()));
  });
  if (grouped) {
    SumGroups(context, op.forward, by_head.dkeys, op.dkeys);
    SumGroups(context, op.forward, by_head.dvalues, op.dvalues);
  }
  for (int64_t head = 0; head < dbias.rows(); ++head)
    SumRows(partial.Row(head), threads, dbias.size(), dbias.cols(), dbias.Row(head), /*add=*/false);
}

std::unique_ptr<op::AttentionKernels> NewAttentionKernels(Context& context) {
  return op::AttentionKernels::Of([&](const auto& op) { Run(context, op); });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Attention)
#endif
