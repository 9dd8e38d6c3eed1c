#include "layers/onnx/subgraphs.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

namespace paddle_lite::onnx {
namespace {

// The queries go in blocks, so that the scores of a long sequence are never all in memory at once.
Value AttendWithinGroup(GraphWriter& w, const PaddedGroup& group, const AttentionInputs& inputs) {
  constexpr int64_t kQueryBlock = 128;
  const int64_t kv_heads = inputs.heads / inputs.group_size;
  const auto split_heads = [&](const Value& packed, int64_t heads, const Shape& order) {
    Value split = w.Reshape(group.Pad(packed), {0, 0, heads, inputs.head_size});
    if (heads < inputs.heads) {
      Shape source_of_head(inputs.heads);
      for (int64_t head = 0; head < inputs.heads; ++head)
        source_of_head[head] = head / inputs.group_size;
      split = w.Op("Gather", {split, w.Ints(source_of_head)}, {{"axis", 2}});
    }
    return w.Transpose(split, order);
  };
  const Value queries = w.Op("Div", {split_heads(inputs.queries, inputs.heads, {0, 2, 1, 3}),
                                     w.Float(std::sqrt(static_cast<float>(inputs.head_size)))});
  const Value keys = split_heads(inputs.keys, kv_heads, {0, 2, 3, 1});
  const Value values = split_heads(inputs.values, kv_heads, {0, 2, 1, 3});
  const Value key_mask = w.Op("Unsqueeze", {group.mask(), w.Ints({1, 2})});

  const auto attend_block = [&](const Value& block) {
    const Value begin = w.Op("Mul", {block, w.Int(kQueryBlock)});
    const Value end = w.Op("Add", {begin, w.Int(kQueryBlock)});
    // [samples, heads, queries, keys]
    Value scores = w.Op("MatMul", {w.Slice(queries, begin, end, /*axis=*/2), keys});
    const auto query_times = [&] { return w.Reshape(w.Slice(group.times(), begin, end), {-1, 1}); };
    if (!inputs.position_bias.empty()) {
      const Value offsets = w.Op("Sub", {group.times(), query_times()});
      const Value columns = w.Op("Clip", {w.Op("Add", {offsets, w.Int(inputs.max_offset)}),
                                          w.Int(0), w.Int(2 * inputs.max_offset)});
      scores =
          w.Op("Add", {scores, w.Op("Gather", {inputs.position_bias, columns}, {{"axis", 1}})});
    }
    Value visible = key_mask;
    if (inputs.causal)
      visible = w.Op("And", {visible, w.Op("LessOrEqual", {group.times(), query_times()})});
    if (inputs.window > 0) {
      const Value last_hidden = w.Op("Sub", {query_times(), w.Int(inputs.window)});
      visible = w.Op("And", {visible, w.Op("Greater", {group.times(), last_hidden})});
    }
    const Value weights = w.Op("Softmax", {w.Op("Where", {visible, scores, w.Float(-FLT_MAX)})});
    return std::vector{w.Op("MatMul", {weights, values})};
  };
  const Value rounded_up = w.Op("Add", {w.Op("Shape", {group.times()}), w.Int(kQueryBlock - 1)});
  const Value blocks = w.Op("Div", {rounded_up, w.Int(kQueryBlock)});
  const Value attended = w.LoopAndConcat(blocks, /*axis=*/2, attend_block)[0];
  return group.Unpad(
      w.Reshape(w.Transpose(attended, {0, 2, 1, 3}), {0, 0, inputs.heads * inputs.head_size}));
}

}  // namespace

std::vector<Value> WithOptionalBias(std::vector<Value> inputs, const Value& bias) {
  if (!bias.empty()) inputs.push_back(bias);
  return inputs;
}

Value Activate(GraphWriter& w, Activation activation, const Value& x) {
  switch (activation) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      return w.Op("Relu", {x});
    case Activation::kSigmoid:
      return w.Op("Sigmoid", {x});
    case Activation::kTanh:
      return w.Op("Tanh", {x});
    case Activation::kGelu: {
      const Value erf = w.Op("Erf", {w.Op("Div", {x, w.Float(std::numbers::sqrt2_v<float>)})});
      return w.Op("Mul", {w.Op("Mul", {x, w.Op("Add", {erf, w.Float(1)})}), w.Float(0.5)});
    }
    case Activation::kSilu:
      return w.Op("Mul", {x, w.Op("Sigmoid", {x})});
    case Activation::kGeluTanh: {
      const Value square_term = w.Op("Mul", {w.Op("Mul", {x, x}), w.Float(0.0713548163F)});
      const Value logit = w.Op("Mul", {x, w.Op("Add", {square_term, w.Float(1.59576912F)})});
      return w.Op("Mul", {x, w.Op("Sigmoid", {logit})});
    }
  }
  return x;
}

Value DivideByNorm(GraphWriter& w, const Value& x, int64_t axis, float epsilon) {
  const Value squares = w.Op("ReduceSumSquare", {x}, {{"axes", Shape{axis}}});
  const Value bounded = w.Op("Max", {squares, w.Float(std::max(epsilon, FLT_MIN))});
  return w.Op("Div", {x, w.Op("Sqrt", {bounded})});
}

Value DotOfRows(GraphWriter& w, const Value& a, const Value& b) {
  return w.Op("ReduceSum", {w.Op("Mul", {a, b}), w.Ints({1})});
}

Value MaskedReduce(GraphWriter& w, Pooling pooling, const Value& x, const Value& mask) {
  const Value kept = w.Op("Where", {w.Op("Unsqueeze", {mask, w.Ints({2})}), x,
                                    w.Float(pooling == Pooling::kMax ? -INFINITY : 0)});
  const auto sum = [&] { return w.Op("ReduceSum", {kept, w.Ints({1})}, {{"keepdims", 0}}); };
  if (pooling == Pooling::kSum) return sum();
  const Value count = w.Op("ReduceSum", {w.Cast(mask, Type::kFloat), w.Ints({1})});
  if (pooling == Pooling::kMean) return w.Op("Div", {sum(), w.Op("Max", {count, w.Float(1)})});
  const Value largest = w.Op("ReduceMax", {kept}, {{"axes", Shape{1}}, {"keepdims", 0}});
  return w.Op("Where", {w.Op("Greater", {count, w.Float(0)}), largest, w.Float(0)});
}

Value Attention(GraphWriter& w, const Steps& steps, const AttentionInputs& inputs) {
  return steps.MapGroupsToOne(
      [&](const PaddedGroup& group) { return AttendWithinGroup(w, group, inputs); });
}

}  // namespace paddle_lite::onnx
