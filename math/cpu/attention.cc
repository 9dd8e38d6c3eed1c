// The CPU kernels of math/ops/attention.h.
//
// A thread takes one head of one sequence at a time. It packs that head's keys and values, and goes
// through its queries in bands, so only a band's scores are ever held.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/attention.cc"
#include <hwy/foreach_target.h>

#include <utility>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {

#include "math/cpu/factor-inl.h"

namespace {

// Low enough that a causal head skips most of what it cannot see.
constexpr int64_t kBandRows = 24;

// One head of one sequence, and the scratch memory for it.
class Head {
 public:
  Head(const op::Attend& op, int64_t item, Scratch& scratch)
      : op_(op),
        sequence_(item / op.heads),
        number_(item % op.heads),
        length_(op.sequences.Length(sequence_)),
        key_count_(op.sequences.past + length_),
        // Enough for backward: three packed histories, a packed band of steps, and two of scores.
        room_(scratch.Get<float>((3 * RoundUp(key_count_, kFloatsInLine) + kBandRows) *
                                     RoundUp(op.head_size(), kFloatsInLine) +
                                 2 * Factor::Room(kBandRows, key_count_))) {}

  int64_t length() const { return length_; }
  int64_t Seen(int64_t step) const { return op_.Seen({sequence_, step}); }
  float& LogTotal(int64_t step) const {
    return op_.log_totals.Row(op_.sequences.Start(sequence_) + step)[number_];
  }

  // This head's part of a matrix of steps, and of a history.
  Matrix Steps(const Matrix& matrix) const {
    return Part(matrix, op_.sequences.Start(sequence_), length_);
  }
  Matrix History(const Matrix& matrix) const {
    return Part(matrix, op_.sequences.HistoryStart(sequence_), key_count_);
  }

  float* Take(int64_t floats) { return std::exchange(room_, room_ + floats); }
  Factor Pack(const Matrix& history, bool transposed) {
    const int64_t size = op_.head_size();
    return {History(history), transposed, length_,
            Take(transposed ? Factor::Room(size, key_count_) : Factor::Room(key_count_, size))};
  }
  Matrix NewBand() {
    const int64_t cols = RoundUp(key_count_, kFloatsInLine);
    return {Take(kBandRows * cols), kBandRows, cols, DType::kFloat32, Device::kCpu};
  }

 private:
  Matrix Part(const Matrix& matrix, int64_t first, int64_t rows) const {
    return matrix.Rows(first, rows).Columns(number_ * op_.head_size(), op_.head_size());
  }

  const op::Attend& op_;
  int64_t sequence_;
  int64_t number_;
  int64_t length_;
  int64_t key_count_;
  float* room_;
};

// Rewrites a row of a band with value(chunk) for the keys that it sees, and with zeros from there
// to `cols`. A band's rows are padded to whole vectors, so no access is masked.
template <typename Value>
HWY_INLINE void RewriteSeen(float* row, int64_t seen, int64_t cols, const Value& value) {
  for (int64_t at = 0; at < cols; at += kLanes) {
    const Chunk<true> whole{at};
    whole.Store(
        at < seen ? Chunk<false>{at, std::min(kLanes, seen - at)}.Padded(value(whole), 0) : 0.0F,
        row);
  }
}

void AttendHead(const op::Attend& op, Head& head) {
  const Factor keys = head.Pack(op.keys, true);
  const Factor values = head.Pack(op.values, false);
  const Matrix band = head.NewBand();
  const Matrix queries = head.Steps(op.queries);
  const Matrix y = head.Steps(op.y);
  const float scale = op.scale();
  for (int64_t first = 0; first < head.length(); first += kBandRows) {
    const int64_t rows = std::min(kBandRows, head.length() - first);
    const Matrix scores = band.Rows(0, rows).Columns(0, head.Seen(first + rows - 1));
    keys.Multiply(queries.Rows(first, rows), scores);
    // Each loop has no chain from one row to the next, so the rows' latencies overlap.
    float largest[kBandRows];
    float totals[kBandRows];
    for (int64_t row = 0; row < rows; ++row)
      largest[row] = Largest(scores.Row(row), head.Seen(first + row));
    for (int64_t row = 0; row < rows; ++row) {
      float* weights = scores.Row(row);
      RewriteSeen(weights, head.Seen(first + row), scores.cols(), [&](auto chunk) HWY_ATTR {
        return Exp((chunk.Load(weights) - largest[row]) * scale);
      });
    }
    for (int64_t row = 0; row < rows; ++row) {
      totals[row] =
          static_cast<float>(Sum(RoundUp(scores.cols(), kLanes),
                                 [&](auto chunk) HWY_ATTR { return chunk.Load(scores.Row(row)); }));
      head.LogTotal(first + row) = largest[row] * scale + std::log(totals[row]);
    }
    values.Multiply(scores, y.Rows(first, rows));
    for (int64_t row = 0; row < rows; ++row) {
      ForChunks(y.cols(), [share = 1 / totals[row], to = y.Row(first + row)](auto chunk)
                              HWY_ATTR { chunk.Store(chunk.Load(to) * share, to); });
    }
  }
}

void AttendHeadBackward(const op::AttendBackward& op, Head& head) {
  const op::Attend& forward = op.forward;
  const Factor transposed_keys = head.Pack(forward.keys, true);
  const Factor transposed_values = head.Pack(forward.values, true);
  const Factor keys = head.Pack(forward.keys, false);
  const Matrix weight_band = head.NewBand();
  const Matrix gradient_band = head.NewBand();
  float* room = head.Take(Factor::Room(kBandRows, forward.head_size()));
  const float scale = forward.scale();
  // The last band sees every key, so it goes first and overwrites their gradients.
  WriteMode mode = WriteMode::kOverwrite;
  for (int64_t end = head.length(); end > 0; end -= kBandRows, mode = WriteMode::kAdd) {
    const int64_t rows = std::min(kBandRows, end);
    const int64_t first = end - rows;
    const int64_t seen = head.Seen(end - 1);
    const Matrix queries = head.Steps(forward.queries).Rows(first, rows);
    const Matrix y = head.Steps(forward.y).Rows(first, rows);
    const Matrix dy = head.Steps(op.dy).Rows(first, rows);
    const Matrix weights = weight_band.Rows(0, rows).Columns(0, seen);
    const Matrix dscores = gradient_band.Rows(0, rows).Columns(0, seen);
    transposed_keys.Multiply(queries, weights);
    transposed_values.Multiply(dy, dscores);
    for (int64_t row = 0; row < rows; ++row) {
      float* weight = weights.Row(row);
      float* dscore = dscores.Row(row);
      const Real log_total = head.LogTotal(first + row);
      const Real along_y = static_cast<float>(Dot(dy.Row(row), y.Row(row), y.cols()));
      RewriteSeen(weight, head.Seen(first + row), seen,
                  [&](auto chunk) HWY_ATTR { return Exp(chunk.Load(weight) * scale - log_total); });
      RewriteSeen(dscore, head.Seen(first + row), seen, [&](auto chunk) HWY_ATTR {
        return chunk.Load(weight) * (chunk.Load(dscore) - along_y) * scale;
      });
    }
    keys.Multiply(dscores, head.Steps(op.dqueries).Rows(first, rows));
    Factor(queries, false, seen, room)
        .Multiply(dscores, {head.Steps(op.dkeys).Rows(0, seen), mode}, true);
    Factor(dy, false, seen, room)
        .Multiply(weights, {head.Steps(op.dvalues).Rows(0, seen), mode}, true);
  }
}

class CpuAttention final : public op::AttentionKernels {
 public:
  explicit CpuAttention(Context& context) : context_(context) {}

  void Run(const op::Attend& op) override {
    ForHeads(op, [&](Head& head) HWY_ATTR { AttendHead(op, head); });
  }

  void Run(const op::AttendBackward& op) override {
    ForHeads(op.forward, [&](Head& head) HWY_ATTR { AttendHeadBackward(op, head); });
  }

 private:
  // Work grows with the square of a length, so threads get equal shares of that, not of the heads.
  template <typename Body>
  void ForHeads(const op::Attend& op, const Body& body) {
    const auto work_of = [&](int64_t item) {
      const int64_t length = op.sequences.Length(item / op.heads);
      return length * (op.sequences.past + length + kBandRows);
    };
    const int64_t items = op.sequences.count() * op.heads;
    int64_t total = 0;
    for (int64_t item = 0; item < items; ++item) total += work_of(item);
    context_.Split(total, 1, total * op.head_size() / 2, [&](Range share, int task) HWY_ATTR {
      for (int64_t item = 0, before = 0; item < items; before += work_of(item++)) {
        const int64_t middle = before + work_of(item) / 2;
        if (work_of(item) == 0 || middle < share.begin || middle >= share.end) continue;
        Head head(op, item, context_.task_scratch(task));
        body(head);
      }
    });
  }

  Context& context_;
};

std::unique_ptr<op::AttentionKernels> NewAttentionKernels(Context& context) {
  return std::make_unique<CpuAttention>(context);
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
PADDLE_LITE_EXPORT_KERNELS(Attention)
#endif
