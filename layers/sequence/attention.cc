// attention: multi-head self-attention within each sequence, like nn.MultiheadAttention.
//
//   q, k, v = split(x in_proj_weight^T + in_proj_bias)
//   each head = softmax(q k^T / sqrt(size / heads)) v
//   y = concat(heads) out_proj.weight^T + out_proj.bias
//
// x, y: sequences of [size].  in_proj_weight: [3 * size, size].  out_proj.weight: [size, size].
// In generation, k and v go into a KV cache.

#include <cmath>

#include "layers/dense/linear.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

class AttentionLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.SequenceInput(0);
    size_ = input.width();
    heads_ = setup.config().attention().heads();
    causal_ = setup.config().attention().causal();
    RequireOption(heads_ > 0 && size_ % heads_ == 0, "attention.heads",
                  "heads should divide the input's size, got {} heads, and {}", heads_,
                  setup.DescribeInput(0));
    setup.SetOutput(input.FloatsOf({size_}));
    setup.KeepInput(0);
    setup.DeclareReceptiveField(
        {.later_steps = !causal_,
         .ragged = true,
         .kv_page_floats = heads_ * KvPages::FloatsPerHead(size_ / heads_)});

    const float xavier_bound = std::sqrt(6 / static_cast<float>(4 * size_));
    const ParameterId in_weight =
        setup.AddParameter({"in_proj_weight", {3 * size_, size_}, InitUniform(xavier_bound)});
    const ParameterId out_weight =
        setup.AddParameter({"out_proj.weight", {size_, size_}, InitByFanIn(size_)});
    setup.parameter(in_weight).use = setup.parameter(out_weight).use = WeightUse::kPackable;
    in_ = Linear(in_weight, setup.AddBias({"in_proj_bias", {3 * size_}, InitConstant(0)}));
    out_ = Linear(out_weight, setup.AddBias({"out_proj.bias", {size_}, InitConstant(0)}));
    qkv_ = setup.AddBuffer({Lifetime::kKept, 3 * size_});
    attended_ = setup.AddBuffer({Lifetime::kKept, size_});
    logsumexp_ = setup.AddBuffer({Lifetime::kKept, heads_});
    dqkv_ = setup.AddBuffer({Lifetime::kBackward, 3 * size_});
    dattended_ = setup.AddBuffer({Lifetime::kBackward, size_});
  }

  void Forward(const ForwardContext& context) const override {
    in_.Forward(context, context.input(0), context.buffer(qkv_));
    context.Attend(AttendOp(context));
    out_.Forward(context, context.buffer(attended_), context.output());
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dqkv = context.buffer(dqkv_);
    out_.Backward(context, context.buffer(attended_), context.output_gradient(),
                  context.buffer(dattended_));
    context.Run(op::AttendBackward{.forward = AttendOp(context),
                                   .dy = context.buffer(dattended_),
                                   .dqueries = dqkv.Columns(0, size_),
                                   .dkeys = dqkv.Columns(size_, size_),
                                   .dvalues = dqkv.Columns(2 * size_, size_)});
    in_.Backward(context, context.input(0), dqkv, context.ClaimInputGradient(0));
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const std::vector<onnx::Value> qkv =
        w.OpWithOutputs(3, "Split", {in_.ExportOnnx(context, context.FlatInput(0))}, {{"axis", 1}});
    return out_.ExportOnnx(context, onnx::Attention(w, context.steps(0),
                                                    {.queries = qkv[0],
                                                     .keys = qkv[1],
                                                     .values = qkv[2],
                                                     .heads = heads_,
                                                     .head_size = size_ / heads_,
                                                     .causal = causal_}));
  }

 private:
  op::Attend AttendOp(const LayerContext& context) const {
    return {.sequences = context.sequences(0),
            .heads = heads_,
            .causal = causal_,
            .queries = context.buffer(qkv_).Columns(0, size_),
            .keys = context.buffer(qkv_).Columns(size_, size_),
            .values = context.buffer(qkv_).Columns(2 * size_, size_),
            .y = context.buffer(attended_),
            .log_totals = context.buffer(logsumexp_)};
  }

  int64_t size_ = 0;
  int64_t heads_ = 1;
  bool causal_ = false;
  Linear in_;
  Linear out_;
  BufferId qkv_{};  // Queries, keys and values, side by side.
  BufferId attended_{};
  BufferId logsumexp_{};
  BufferId dqkv_{};
  BufferId dattended_{};
};

REGISTER_LAYER(attention, AttentionLayer,
               "Multi-head self-attention among the steps of a sequence.", R"(
layer { name: "x" type: "data" data { shape: 6 sequence: true } }
layer { name: "y" type: "attention" input: "x" attention { heads: 2 causal: true } }
)");

}  // namespace
}  // namespace paddle_lite
