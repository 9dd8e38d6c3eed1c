// Losses that set a sample's own item against others: those of its batch, or ones drawn at random.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/id_range.h"
#include "math/kernel.h"
#include "math/matrix.h"
#include "math/ops/random.h"
#include "math/philox.h"

namespace paddle_lite::op {

// The logit of a candidate that is left out. It is finite, so that 0 times it is 0.
inline constexpr float kMaskedLogit = -1e30F;

// candidates = labels, and after them, in each row r, range.first + Below(range.count, Draw64(key,
// step, r)).
struct DrawCandidates {
  RandomStream random;
  IdRange range;
  Matrix labels;      // One column of int32.
  Matrix candidates;  // One column of int32, at least as long.

  void Check(Device device) const;

  PADDLE_LITE_HOST_DEVICE void ApplyTo(int64_t row) const {
    const uint64_t draw = Draw64(random.key, *random.step.Row<int64_t>(0), row);
    *candidates.Row<int32_t>(row) =
        row < labels.rows() ? *labels.Row<int32_t>(row)
                            : range.first + static_cast<int32_t>(Below(range.count, draw));
  }
};

// Prepares, in place, a softmax in which row r's right answer is column first_row + r. The
// columns past the batch's rows are candidates that were drawn uniformly.
//   logit = logit * scale + bias[column] - log(how often the column's id is expected among them)
// Another column with the id of a row's own becomes kMaskedLogit, if `mask_repeats`.
struct AdjustCandidates {
  Matrix logits;
  float scale = 1;
  Matrix bias;  // Optional; one row.
  Matrix ids;   // Optional; contiguous int32, a row for each column. One outside `range` counts as
                // never seen.
  IdRange range;
  bool mask_repeats = false;
  Matrix counts;  // Optional; from CountIds. Without it, nothing is taken off.
  Matrix labels;  // One column of int32, which gets each row's right column.
  // If the logits have only some of the batch's rows: where they start, and how many they lack.
  int64_t first_row = 0;
  int64_t other_rows = 0;

  void Check(Device device) const;

  // What is added to a column's scaled logits. Every id counts as seen once more than it was.
  PADDLE_LITE_HOST_DEVICE float ShiftOf(int64_t col) const {
    const float shift = bias ? bias.Row(0)[col] : 0;
    if (!counts) return shift;
    const int32_t id = *ids.Row<int32_t>(col);
    const auto kinds = static_cast<float>(range.count);
    const float seen = range.Contains(id) ? counts.Row(0)[id - range.first] : 0;
    const float frequency = (seen + 1) / (counts.Row(0)[range.count] + kinds);
    const int64_t batch_rows = logits.rows() + other_rows;
    return shift - logf(static_cast<float>(batch_rows) * frequency +
                        static_cast<float>(logits.cols() - batch_rows) / kinds);
  }
};

// Adds 1 to the count of each id that is in the range, and the number of ids to the total. Past
// 2^24, a float holds a count only roughly.
struct CountIds {
  Matrix ids;  // One column of int32.
  IdRange range;
  Matrix counts;  // One row: a count for each id of the range, and then the total.

  void Check(Device device) const;
};

// max(|a - p + 1e-6| - |a - n + 1e-6| + margin, 0) for each row, as PyTorch's triplet_margin_loss.
// A distance of 0 has the slope 0.
struct TripletLoss {
  static constexpr float kOffset = 1e-6F;

  Matrix anchors;
  Matrix positives;
  Matrix negatives;
  float margin = 1;
  Matrix losses;  // One column.
  Matrix slopes;  // Optional; three times as wide: by the anchor, the positive and the negative.

  void Check(Device device) const;

  // A row's loss, and what turns its gaps to the positive and the negative into slopes.
  struct Terms {
    float loss;
    float pull;
    float push;
  };

  PADDLE_LITE_HOST_DEVICE Terms TermsOf(float near, float far) const {
    const float excess = near - far + margin;
    if (excess < 0) return {0, 0, 0};
    return {excess, near == 0 ? 0 : 1 / near, far == 0 ? 0 : 1 / far};
  }
};

using RetrievalKernels = KernelFamily<DrawCandidates, AdjustCandidates, CountIds, TripletLoss>;

}  // namespace paddle_lite::op
