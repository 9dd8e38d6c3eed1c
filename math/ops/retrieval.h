// Operations for contrastive losses, which compare a sample's own item with negatives: the other
// items of the batch, or randomly sampled ones.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/id_range.h"
#include "math/matrix.h"
#include "math/ops/operation.h"
#include "math/ops/random.h"
#include "math/philox.h"

namespace paddle_lite::op {

// The logit of a masked candidate. It is finite so that multiplying it by 0 gives 0.
inline constexpr float kMaskedLogit = -1e30F;

// Copies the labels to the first rows of `candidates`, and fills each remaining row r with a
// uniformly sampled negative: range.first + Below(range.count, Draw64(key, step, r)).
struct DrawCandidates {
  RandomStream random;
  IdRange range;
  Matrix labels;      // One column of int32.
  Matrix candidates;  // One column of int32, with at least as many rows as `labels`.

  void Check(const OperandCheck& check) const {
    check.Is("step", random.step, 1, 1, DType::kInt64);
    check.Is("labels", labels, labels.rows(), 1, DType::kInt32);
    check.Is("candidates", candidates, candidates.rows(), 1, DType::kInt32);
    check.That(range.count > 0 && candidates.rows() >= labels.rows(),
               "the id range should not be empty, and candidates should have a row for each label");
  }

  PADDLE_LITE_HOST_DEVICE void ApplyTo(int64_t row) const {
    const uint64_t draw = Draw64(random.key, *random.step.Row<int64_t>(0), row);
    *candidates.Row<int32_t>(row) =
        row < labels.rows() ? *labels.Row<int32_t>(row)
                            : range.first + static_cast<int32_t>(Below(range.count, draw));
  }
};

// Prepares the logits of an in-batch or sampled softmax, in place. The label of row r is column
// first_row + r. Columns beyond the batch size are uniformly sampled negatives.
//
// logit = logit * scale + bias[column] - log(expected count of the column's id among the columns)
//
// The last term is the logQ correction. With `mask_repeats`, any other column that has the same id
// as the row's label (an accidental hit) becomes kMaskedLogit.
struct AdjustCandidates {
  Matrix logits;
  float scale = 1;
  Matrix bias;  // Optional; one row.
  // Optional; contiguous int32, one row per logit column. An id outside `range` has a count of 0.
  Matrix ids;
  IdRange range;
  bool mask_repeats = false;
  Matrix counts;  // Optional; from CountIds. Without it, there is no logQ correction.
  Matrix labels;  // One column of int32, which receives the column of each row's label.
  // If ranks share the batch: the index of this rank's first row, and the number of rows that the
  // other ranks have.
  int64_t first_row = 0;
  int64_t other_rows = 0;

  void Check(const OperandCheck& check) const {
    check.Holds("logits", logits);
    check.That(first_row >= 0 && first_row <= other_rows,
               "first_row should be from 0 to other_rows");
    check.That(logits.cols() >= logits.rows() + other_rows,
               "logits should have a column for each row of the whole batch");
    check.IsAbsentOr("bias", bias, 1, logits.cols());
    if (ids || mask_repeats || counts) check.Is("ids", ids, logits.cols(), 1, DType::kInt32);
    check.That(ids.contiguous(), "ids should be contiguous");
    check.IsAbsentOr("counts", counts, 1, int64_t{range.count} + 1);
    check.Is("labels", labels, logits.rows(), 1, DType::kInt32);
  }

  // The amount added to a column's scaled logits. The counts get add-one smoothing.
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

// Adds 1 to the count of each id that is in the range, and adds the number of ids to the total. The
// counts are floats, so they are approximate above 2^24.
struct CountIds {
  Matrix ids;  // One column of int32.
  IdRange range;
  Matrix counts;  // One row: a count for each id of the range, and then the total.

  void Check(const OperandCheck& check) const {
    check.Is("ids", ids, ids.rows(), 1, DType::kInt32);
    check.Is("counts", counts, 1, int64_t{range.count} + 1);
  }
};

// max(|a - p + 1e-6| - |a - n + 1e-6| + margin, 0) for each row, like PyTorch's
// triplet_margin_loss. The gradient of a zero distance is 0.
struct TripletLoss {
  static constexpr float kOffset = 1e-6F;

  Matrix anchors;
  Matrix positives;
  Matrix negatives;
  float margin = 1;
  Matrix losses;  // One column.
  // Optional; the gradients of the anchor, the positive and the negative, side by side.
  Matrix slopes;

  void Check(const OperandCheck& check) const {
    check.Holds("anchors", anchors);
    check.IsLike("positives", positives, anchors);
    check.IsLike("negatives", negatives, anchors);
    check.Is("losses", losses, anchors.rows(), 1);
    check.IsAbsentOr("slopes", slopes, anchors.rows(), 3 * anchors.cols());
  }

  // A row's loss, and the factors that turn its differences from the positive (`pull`) and from the
  // negative (`push`) into gradients.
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
