// sequence_conv: a 1-D convolution along each sequence, like nn.Conv1d with padding="same". With
// `causal`, all the padding is in front. It runs as im2col and one matrix product.
//
// x: a sequence of `inputs` values.  weight: [size, inputs, kernel].  y: a sequence of [size].

#include "layers/dense/linear.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

class SequenceConvLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.SequenceInput(0);
    const SequenceConvConfig& config = setup.config().sequence_conv();
    taps_.count = PositiveOption("sequence_conv.kernel", config.kernel());
    taps_.dilation = PositiveOption("sequence_conv.dilation", config.dilation());
    const int64_t span = (taps_.count - 1) * taps_.dilation;
    taps_.before = config.causal() ? span : span / 2;
    const int64_t size = setup.TakeSize();
    setup.SetOutput(input.FloatsOf({size}));
    setup.DeclareReceptiveField({.later_steps = taps_.before < span,
                                 .ragged = true,
                                 .kv_page_floats = KvPages::kTokens * input.width()});

    const int64_t fan_in = ElementCount(Shape{input.width(), taps_.count});
    const ParameterId weight =
        setup.AddParameter({"weight", {size, input.width(), taps_.count}, InitByFanIn(fan_in)});
    setup.parameter(weight).use = WeightUse::kPackable;
    projection_ = Linear(weight, setup.AddBias({"bias", {size}, InitByFanIn(fan_in)}));
    unfolded_ = setup.AddBuffer({Lifetime::kKept, fan_in});
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix unfolded = context.buffer(unfolded_);
    context.Run(op::UnfoldSteps{context.sequences(0), taps_, context.input(0), unfolded,
                                context.kv_pages()});
    projection_.Forward(context, unfolded, context.output());
  }

  void Backward(const BackwardContext& context) const override {
    // The im2col matrix is overwritten with its own gradient.
    const Matrix unfolded = context.buffer(unfolded_);
    const Destination dx = context.ClaimInputGradient(0);
    projection_.Backward(context, unfolded, context.output_gradient(), dx ? unfolded : Matrix());
    if (dx) context.Run(op::FoldSteps{context.sequences(0), taps_, unfolded, dx});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const onnx::Value x = context.FlatInput(0);
    const int64_t after = (taps_.count - 1) * taps_.dilation - taps_.before;
    return context.steps(0).MapGroupsToOne([&](const onnx::PaddedGroup& group) {
      const std::vector<onnx::Value> inputs = {w.Transpose(group.Pad(x), {0, 2, 1}),
                                               context.parameter(projection_.weight())};
      const onnx::Value y =
          w.Op("Conv", onnx::WithOptionalBias(inputs, context.parameter(projection_.bias())),
               {{"dilations", Shape{taps_.dilation}}, {"pads", Shape{taps_.before, after}}});
      return group.Unpad(w.Transpose(y, {0, 2, 1}));
    });
  }

 private:
  Taps taps_;
  Linear projection_;
  BufferId unfolded_{};
};

REGISTER_LAYER(sequence_conv, SequenceConvLayer,
               "A convolution along a sequence, padded with zeros so that it keeps its length.", R"(
layer { name: "x" type: "data" data { shape: 3 sequence: true } }
layer { name: "y" type: "sequence_conv" input: "x" size: 4 sequence_conv { kernel: 3 } }
)");

}  // namespace
}  // namespace paddle_lite
