// Pieces of ONNX graph that several layers share.
#pragma once

#include <cstdint>
#include <vector>

#include "layers/onnx/graph_writer.h"
#include "layers/onnx/steps.h"
#include "math/activation.h"
#include "math/ops/table.h"

namespace paddle_lite::onnx {

// `inputs`, followed by `bias` unless that is empty.
std::vector<Value> WithOptionalBias(std::vector<Value> inputs, const Value& bias);

Value Activate(GraphWriter& w, Activation activation, const Value& x);

// x / sqrt(max(sum(x^2), epsilon)) along `axis`. Zeros stay zeros.
Value DivideByNorm(GraphWriter& w, const Value& x, int64_t axis, float epsilon);

// The dot product of each row of `a` with the same row of `b`, as [rows, 1].
Value DotOfRows(GraphWriter& w, const Value& a, const Value& b);

// Reduces [samples, count, width] to [samples, width], over the entries for which `mask`
// [samples, count] is true. A sample with no such entry gives zeros.
Value MaskedReduce(GraphWriter& w, Pooling pooling, const Value& x, const Value& mask);

// Multi-head scaled dot-product attention within each sequence.
struct AttentionInputs {
  // Each is packed: [steps, heads * head_size].
  Value queries;
  Value keys;
  Value values;
  int64_t heads = 1;
  int64_t head_size = 0;
  bool causal = false;
  // Optional: [heads, 2 * max_offset + 1], a bias for the scores, as in op::Attend.
  Value position_bias;
  int64_t max_offset = 0;
  // The number of query heads that share a head of the keys and values, which are that many times
  // narrower than the queries.
  int64_t group_size = 1;
  int64_t window = 0;  // As in op::Attend.
};

// Returns [steps, heads * head_size]. Its memory grows with the length, and not with its square.
Value Attention(GraphWriter& w, const Steps& steps, const AttentionInputs& inputs);

}  // namespace paddle_lite::onnx
