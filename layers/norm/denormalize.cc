// denormalize: y = x * sqrt(variance(original) + epsilon) + mean(original), for each sample. After
// a layer_norm of a series' past, it turns a forecast back to that series' level and spread. This
// is reversible instance normalisation (RevIN).
//
// x, y: any shape.  original: any shape.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class DenormalizeLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.passes_size_on = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(2);
    RequireOption(setup.FloatInput(0).sequence == setup.FloatInput(1).sequence, "",
                  "expected two sequences or none: {}, {}", setup.DescribeInput(0),
                  setup.DescribeInput(1));
    epsilon_ = PositiveOption("denormalize.epsilon", setup.config().denormalize().epsilon());
    setup.SetOutput(setup.Input(0));
    setup.KeepInputs();
    moments_ = setup.AddBuffer({Lifetime::kKept, 2});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Denormalize{context.input(0), context.input(1), epsilon_,
                                context.buffer(moments_), context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix moments = context.buffer(moments_);
    const Matrix& dy = context.output_gradient();
    if (const Destination dx = context.ClaimInputGradient(0))
      context.Run(op::Multiply{dy, moments.Columns(1, 1), dx});
    if (const Destination doriginal = context.ClaimInputGradient(1))
      context.Run(
          op::DenormalizeBackward{context.input(0), context.input(1), moments, dy, doriginal});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const auto mean_of = [&](const onnx::Value& rows) {
      return w.Op("ReduceMean", {rows}, {{"axes", Shape{1}}});
    };
    const onnx::Value original = context.FlatInput(1);
    const onnx::Value mean = mean_of(original);
    const onnx::Value centered = w.Op("Sub", {original, mean});
    const onnx::Value variance = mean_of(w.Op("Mul", {centered, centered}));
    const onnx::Value deviation = w.Op("Sqrt", {w.Op("Add", {variance, w.Float(epsilon_)})});
    return context.ReshapeToOutput(
        w.Op("Add", {w.Op("Mul", {context.FlatInput(0), deviation}), mean}));
  }

 private:
  float epsilon_ = 0;
  BufferId moments_{};
};

REGISTER_LAYER(denormalize, DenormalizeLayer,
               "Gives the first input the mean and the spread of the second, for each sample.", R"(
layer { name: "forecast" type: "data" data { shape: 3 } }
layer { name: "past" type: "data" data { shape: 7 } }
layer { name: "y" type: "denormalize" input: ["forecast", "past"] }
)");

}  // namespace
}  // namespace paddle_lite
