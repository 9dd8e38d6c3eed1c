// fc:           y = activation(x weight^T + bias), like nn.Linear on the flattened input.
// weight_norm:  the same, with weight = weight_g * weight_v / |weight_v|.
//
// x: any shape, of `inputs` values.  weight, weight_v: [size, inputs].  bias, y: [size].
// With `lora`, an fc's weight and bias are frozen, and a low-rank adapter is trained; see lora.h.

#include "layers/dense/linear.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

template <bool kWeightNorm>
class FcLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.is_linear = !kWeightNorm};

  void Setup(LayerSetup& setup) override {
    linear_.SetupWholeLayer(setup, kWeightNorm ? &setup.config().weight_norm() : nullptr);
  }

  void Forward(const ForwardContext& context) const override {
    linear_.Forward(context, context.input(0), context.output());
  }

  void Backward(const BackwardContext& context) const override {
    linear_.Backward(context, context.input(0), context.output_gradient(),
                     context.ClaimInputGradient(0));
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    return linear_.ExportOnnx(context, context.FlatInput(0));
  }

 private:
  Linear linear_;
};

REGISTER_LAYER(fc, FcLayer<false>,
               "Fully connected: x weight^T + bias, on each sample or step, flattened.", R"(
layer { name: "x" type: "data" data { shape: [2, 3] } }
layer { name: "y" type: "fc" input: "x" size: 4 activation: "gelu" }
layer { name: "z" type: "fc" input: "y" size: 3 lora { rank: 2 } }
)");

REGISTER_LAYER(weight_norm, FcLayer<true>, "Fully connected, with the weight g v / |v|.", R"(
layer { name: "x" type: "data" data { shape: 5 } }
layer { name: "h" type: "weight_norm" input: "x" size: 4 activation: "tanh" }
layer { name: "y" type: "weight_norm" input: "h" size: 3 weight_norm { scope: TENSOR } }
)");

}  // namespace
}  // namespace paddle_lite
