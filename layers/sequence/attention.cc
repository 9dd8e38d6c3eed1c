#include <cmath>

#include "layers/dense/projection.h"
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
                  "heads should divide the input's size, got {}, and {}", heads_,
                  setup.DescribeInput(0));
    setup.SetOutput(input.FloatsOf({size_}));
    setup.KeepInput(0);
    setup.DeclareReach({.later_steps = !causal_, .history_cols = 2 * size_});

    const float xavier_bound = std::sqrt(6 / static_cast<float>(4 * size_));
    in_.weight =
        setup.AddParameter({"in_proj_weight", {3 * size_, size_}, InitUniform(xavier_bound)});
    out_.weight = setup.AddParameter({"out_proj.weight", {size_, size_}, InitByFanIn(size_)});
    if (setup.TakeBias()) {
      in_.bias = setup.AddParameter({"in_proj_bias", {3 * size_}, InitConstant(0)});
      out_.bias = setup.AddParameter({"out_proj.bias", {size_}, InitConstant(0)});
    }
    projected_ = setup.AddBuffer({Lifetime::kKept, 3 * size_});
    mixed_ = setup.AddBuffer({Lifetime::kKept, size_});
    log_totals_ = setup.AddBuffer({Lifetime::kKept, heads_});
    dprojected_ = setup.AddBuffer({Lifetime::kBackward, 3 * size_});
    dmixed_ = setup.AddBuffer({Lifetime::kBackward, size_});
  }

  void Forward(const ForwardContext& context) const override {
    in_.Forward(context, context.input(0), context.buffer(projected_));
    context.Run(
        AttendTo(context, context.ExtendHistory(context.buffer(projected_), /*first_col=*/size_)));
    out_.Forward(context, context.buffer(mixed_), context.output());
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dprojected = context.buffer(dprojected_);
    out_.Backward(context, context.buffer(mixed_), context.output_gradient(),
                  context.buffer(dmixed_));
    context.Run(op::AttendBackward{
        .forward = AttendTo(context, context.buffer(projected_).Columns(size_, 2 * size_)),
        .dy = context.buffer(dmixed_),
        .dqueries = dprojected.Columns(0, size_),
        .dkeys = dprojected.Columns(size_, size_),
        .dvalues = dprojected.Columns(2 * size_, size_)});
    in_.Backward(context, context.input(0), dprojected, context.ClaimInputGradient(0));
  }

 private:
  op::Attend AttendTo(const LayerContext& context, const Matrix& keys_and_values) const {
    return {.sequences = context.sequences(0),
            .heads = heads_,
            .causal = causal_,
            .queries = context.buffer(projected_).Columns(0, size_),
            .keys = keys_and_values.Columns(0, size_),
            .values = keys_and_values.Columns(size_, size_),
            .y = context.buffer(mixed_),
            .log_totals = context.buffer(log_totals_)};
  }

  int64_t size_ = 0;
  int64_t heads_ = 1;
  bool causal_ = false;
  Projection in_;
  Projection out_;
  BufferId projected_{};  // Queries, keys and values, side by side.
  BufferId mixed_{};
  BufferId log_totals_{};
  BufferId dprojected_{};
  BufferId dmixed_{};
};

REGISTER_LAYER(attention, AttentionLayer,
               "Multi-head self-attention among the steps of a sequence.", R"(
layer { name: "x" type: "data" data { shape: 6 sequence: true } }
layer { name: "y" type: "attention" input: "x" attention { heads: 2 causal: true } }
)");

}  // namespace
}  // namespace paddle_lite
