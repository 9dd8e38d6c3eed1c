// layer_norm:  y = (x - mean(x)) / sqrt(variance(x) + epsilon) * weight + bias, like nn.LayerNorm.
// rms_norm:    y = x / sqrt(mean(x^2) + epsilon) * weight, like nn.RMSNorm.
//
// Both work along the last axis.  x, y: [..., size].  weight, bias: [size].

#include "layers/layer.h"

namespace paddle_lite {
namespace {

template <bool kCentered>
class LayerNormLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.is_layer_norm = kCentered};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.FloatInput(0);
    const LayerConfig& config = setup.config();
    epsilon_ = kCentered ? config.layer_norm().epsilon() : config.rms_norm().epsilon();
    CheckedOption(config.type() + ".epsilon", epsilon_, epsilon_ > 0, "above 0");
    cols_ = input.last_axis();
    setup.SetOutput(input);
    setup.KeepInput(0);
    gain_ = setup.AddParameter({"weight", {cols_}, InitConstant(1)});
    if (kCentered) bias_ = setup.AddBias({"bias", {cols_}, InitConstant(0)});
    mean_and_rstd_ = setup.AddBuffer({Lifetime::kKept, 2 * input.width() / cols_});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::LayerNorm{.x = context.input(0).InRowsOf(cols_),
                              .gain = context.parameter(gain_),
                              .bias = context.parameter(bias_),
                              .epsilon = epsilon_,
                              .y = context.output().InRowsOf(cols_),
                              .moments = context.buffer(mean_and_rstd_).InRowsOf(2),
                              .centered = kCentered});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::LayerNormBackward{.x = context.input(0).InRowsOf(cols_),
                                      .gain = context.parameter(gain_),
                                      .moments = context.buffer(mean_and_rstd_).InRowsOf(2),
                                      .dy = context.output_gradient().InRowsOf(cols_),
                                      .dx = context.ClaimInputGradient(0).InRowsOf(cols_),
                                      .dgain = context.ClaimGradient(gain_),
                                      .dbias = context.ClaimGradient(bias_),
                                      .centered = kCentered});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const onnx::Value x = w.Reshape(context.input(0), {-1, cols_});
    const onnx::Value gain = context.parameter(gain_);
    if (kCentered) {
      return context.ReshapeToOutput(
          w.Op("LayerNormalization", onnx::WithOptionalBias({x, gain}, context.parameter(bias_)),
               {{"epsilon", epsilon_}}));
    }
    const onnx::Value mean = w.Op("ReduceMean", {w.Op("Mul", {x, x})}, {{"axes", Shape{1}}});
    const onnx::Value rms = w.Op("Sqrt", {w.Op("Add", {mean, w.Float(epsilon_)})});
    return context.ReshapeToOutput(w.Op("Mul", {w.Op("Div", {x, rms}), gain}));
  }

 private:
  float epsilon_ = 0;
  int64_t cols_ = 0;
  ParameterId gain_{};
  ParameterId bias_ = ParameterId::kAbsent;
  BufferId mean_and_rstd_{};
};

REGISTER_LAYER(layer_norm, LayerNormLayer<true>,
               "Normalises the last axis to mean 0 and variance 1, then scales and shifts it.", R"(
layer { name: "x" type: "data" data { shape: [2, 5] } }
layer { name: "y" type: "layer_norm" input: "x" }
)");

REGISTER_LAYER(rms_norm, LayerNormLayer<false>,
               "Divides the last axis by its root mean square, then scales it.", R"(
layer { name: "x" type: "data" data { shape: [2, 5] } }
layer { name: "y" type: "rms_norm" input: "x" }
)");

}  // namespace
}  // namespace paddle_lite
