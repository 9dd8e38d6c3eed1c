// Scaled dot-product attention within each sequence. No kernel holds a whole sequence's scores, so
// memory is linear in its length.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/kernel.h"
#include "math/sequences.h"

namespace paddle_lite::op {

// y = softmax(queries keys^T / sqrt(head size)) values, for each head's share of the columns.
struct Attend {
  Sequences sequences;
  int64_t heads = 1;
  bool causal = false;  // Whether a step sees only itself and earlier ones.
  Matrix queries;
  Matrix keys;    // A history.
  Matrix values;  // Likewise.
  Matrix y;
  Matrix log_totals;  // A column for each head: the log of the softmax's denominator.

  PADDLE_LITE_HOST_DEVICE int64_t head_size() const { return queries.cols() / heads; }
  PADDLE_LITE_HOST_DEVICE float scale() const { return 1 / sqrtf(static_cast<float>(head_size())); }
  // How many of its sequence's keys a step sees.
  PADDLE_LITE_HOST_DEVICE int64_t Seen(Sequences::Place place) const {
    return sequences.past + (causal ? place.step + 1 : sequences.Length(place.sequence));
  }

  void Check(Device device) const;
};

struct AttendBackward {
  Attend forward;  // As it was run, with no past.
  Matrix dy;
  Matrix dqueries;
  Matrix dkeys;
  Matrix dvalues;

  void Check(Device device) const;
};

using AttentionKernels = KernelFamily<Attend, AttendBackward>;

}  // namespace paddle_lite::op
