#include "layers/dense/projection.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

class SequenceConvLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.SequenceInput(0);
    const SequenceConvConfig& config = setup.config().sequence_conv();
    taps_.count =
        CheckedOption("sequence_conv.kernel", config.kernel(), config.kernel() > 0, "above 0");
    taps_.dilation = CheckedOption("sequence_conv.dilation", config.dilation(),
                                   config.dilation() > 0, "above 0");
    const int64_t span = (taps_.count - 1) * taps_.dilation;
    taps_.before = config.causal() ? span : span / 2;
    const int64_t size = setup.TakeSize();
    setup.SetOutput(input.FloatsOf({size}));
    setup.DeclareReach({.later_steps = taps_.before < span, .history_cols = input.width()});

    const int64_t fan_in = ElementCount(Shape{input.width(), taps_.count});
    projection_.weight =
        setup.AddParameter({"weight", {size, input.width(), taps_.count}, InitByFanIn(fan_in)});
    if (setup.TakeBias())
      projection_.bias = setup.AddParameter({"bias", {size}, InitByFanIn(fan_in)});
    unfolded_ = setup.AddBuffer({Lifetime::kKept, fan_in});
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix unfolded = context.buffer(unfolded_);
    context.Run(op::UnfoldSteps{context.sequences(0), taps_,
                                context.ExtendHistory(context.input(0)), unfolded});
    projection_.Forward(context, unfolded, context.output());
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix unfolded = context.buffer(unfolded_);  // Its gradient takes its place.
    const Destination dx = context.ClaimInputGradient(0);
    projection_.Backward(context, unfolded, context.output_gradient(), dx ? unfolded : Matrix());
    if (dx) context.Run(op::FoldSteps{context.sequences(0), taps_, unfolded, dx});
  }

 private:
  Taps taps_;
  Projection projection_;
  BufferId unfolded_{};
};

REGISTER_LAYER(sequence_conv, SequenceConvLayer,
               "A convolution along a sequence, padded with zeros so that it keeps its length.", R"(
layer { name: "x" type: "data" data { shape: 3 sequence: true } }
layer { name: "y" type: "sequence_conv" input: "x" size: 4 sequence_conv { kernel: 3 } }
)");

}  // namespace
}  // namespace paddle_lite
