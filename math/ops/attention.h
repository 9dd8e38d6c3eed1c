// Scaled dot-product attention within each sequence. As in FlashAttention, no kernel stores the
// whole score matrix, so memory is linear in the sequence length.
#pragma once

#include <cmath>
#include <cstdint>

#include "math/kv_pages.h"
#include "math/ops/operation.h"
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

  // All but the cache and log_totals.
  void CheckOperands(const OperandCheck& check) const {
    check.Holds("queries", queries);
    check.That(heads > 0 && queries.cols() > 0 && queries.cols() % heads == 0,
               "the number of heads should divide the number of columns");
    check.Holds("keys", keys);
    check.That(keys.cols() > 0 && keys.cols() % head_size() == 0 && heads % kv_heads() == 0,
               "the keys should consist of heads, whose number divides the number of query heads");
    CheckSequences(check, sequences, queries);
    check.That(keys.rows() == queries.rows(), "there should be a key for each query");
    check.IsLike("values", values, keys);
    check.IsLike("y", y, queries);
    check.IsAbsentOr("position_bias", position_bias, heads, 2 * max_offset() + 1);
    check.That(window == 0 || (window > 0 && causal), "a window needs causal attention");
  }

  void Check(const OperandCheck& check) const {
    CheckOperands(check);
    CheckPages(check, sequences, {});
    check.Is("log_totals", log_totals, y.rows(), heads);
  }
};

// Causal attention in generation. It appends the new steps' keys and values to a paged KV cache,
// and attends over all that this holds. On the CPU, the bits of a step's result depend neither on
// the other sequences, nor on how the steps were divided among calls, nor on the number of threads.
struct AttendWithKvCache {
  Attend attend;  // Its log_totals is not used.
  KvPages pages;  // No two sequences may share a page that gets a new step.

  void Check(const OperandCheck& check) const {
    attend.CheckOperands(check);
    check.That(attend.causal && pages.addresses, "it should be causal, and have pages");
    CheckPages(check, attend.sequences, pages);
  }
};

// The gradients of the queries, keys and values must not overlap.
struct AttendBackward {
  Attend forward;  // The operation as it was run.
  Matrix dy;
  Matrix dqueries;
  Matrix dkeys;
  Matrix dvalues;
  Matrix dposition_bias;  // Optional.

  void Check(const OperandCheck& check) const {
    forward.Check(check);
    check.IsLike("dy", dy, forward.y);
    check.IsLike("dqueries", dqueries, dy);
    check.IsLike("dkeys", dkeys, forward.keys);
    check.IsLike("dvalues", dvalues, forward.values);
    check.IsAbsentOrLike("dposition_bias", dposition_bias, forward.position_bias);
  }
};

using AttentionKernels = KernelFamily<Attend, AttendWithKvCache, AttendBackward>;

}  // namespace paddle_lite::op
