// Scaled dot-product attention within each sequence. As in FlashAttention, no kernel stores the
// whole score matrix, so memory is linear in the sequence length.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/kernel.h"
#include "math/kv_pages.h"
#include "math/sequences.h"

namespace paddle_lite::op {

// y = softmax(queries keys^T / sqrt(head size) + position bias) values, for each head. The heads
// lie side by side in the columns. The keys and values may have fewer heads than the queries
// (grouped-query attention); each then serves a group of consecutive query heads.
struct Attend {
  Sequences sequences;
  int64_t heads = 1;
  bool causal = false;  // Whether a step attends only to itself and earlier steps.
  Matrix queries;
  Matrix keys;
  Matrix values;
  Matrix y;
  // [steps, heads]. Receives the logsumexp of each query's scores, from which the backward pass
  // recomputes the softmax.
  Matrix log_totals;
  // Optional; [heads, 2 * max_offset() + 1]. The bias for each relative position (key position
  // minus query position) from -max_offset() to max_offset(). Farther keys use the nearest end.
  Matrix position_bias;
  // With `causal`, a step attends to at most this many steps, itself included. 0 is no limit.
  int64_t window = 0;

  PADDLE_LITE_HOST_DEVICE int64_t head_size() const { return queries.cols() / heads; }
  PADDLE_LITE_HOST_DEVICE int64_t kv_heads() const { return keys.cols() / head_size(); }
  PADDLE_LITE_HOST_DEVICE int64_t group_size() const { return queries.cols() / keys.cols(); }
  PADDLE_LITE_HOST_DEVICE float scale() const { return 1 / sqrtf(static_cast<float>(head_size())); }
  // The position after the last key that a query attends to. Cached keys are counted.
  PADDLE_LITE_HOST_DEVICE int64_t Seen(Sequences::Place place) const {
    return sequences.Past(place.sequence) +
           (causal ? place.step + 1 : sequences.Length(place.sequence));
  }
  // The position of the first key that a query attends to.
  PADDLE_LITE_HOST_DEVICE int64_t FirstSeen(Sequences::Place place) const {
    return window > 0 && Seen(place) > window ? Seen(place) - window : 0;
  }
  PADDLE_LITE_HOST_DEVICE int64_t max_offset() const { return position_bias.cols() / 2; }
  // The column of position_bias for a key that lies `offset` steps after the query.
  PADDLE_LITE_HOST_DEVICE int64_t BiasColumn(int64_t offset) const {
    const int64_t most = max_offset();
    return offset < -most ? 0 : most + (offset > most ? most : offset);
  }

  void Check(Device device) const;
};

// Causal attention in generation. It appends the new steps' keys and values to a paged KV cache,
// and attends over all that this holds. On the CPU, the bits of a step's result depend neither on
// the other sequences, nor on how the steps were divided among calls, nor on the number of threads.
struct AttendWithKvCache {
  Attend attend;  // Its log_totals is not used.
  KvPages pages;  // No two sequences may share a page that gets a new step.

  void Check(Device device) const;
};

// The gradients of the queries, keys and values must not overlap.
struct AttendBackward {
  Attend forward;  // The operation as it was run.
  Matrix dy;
  Matrix dqueries;
  Matrix dkeys;
  Matrix dvalues;
  Matrix dposition_bias;  // Optional.

  void Check(Device device) const;
};

using AttentionKernels = KernelFamily<Attend, AttendWithKvCache, AttendBackward>;

}  // namespace paddle_lite::op
