// relu, sigmoid, tanh, gelu, gelu_tanh, silu: y = f(x) for each element. x and y have any one
// shape.
//
// The network also appends one of these to any layer that has an `activation` and does not apply it
// itself.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class ActivationLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.FloatInput(0));
    setup.DeclareMemoryFormat(MemoryFormat::kAny);
    activation_ = ParseActivation(setup.config().type());
    SlopeNeedsInput(activation_) ? setup.KeepInput(0) : setup.KeepOutput();
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Activate{activation_, context.input(0), context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::ActivateBackward{
        .activation = activation_,
        .kept = SlopeNeedsInput(activation_) ? context.input(0) : context.output(),
        .dy = context.output_gradient(),
        .dx = context.ClaimInputGradient(0)});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    return onnx::Activate(context.writer(), activation_, context.input(0));
  }

 private:
  Activation activation_ = Activation::kNone;
};

class SigmoidLayer : public ActivationLayer {
 public:
  static constexpr LayerTraits kLayerTraits = {.gives_probabilities_for = LossKind::kBinary};
};

#define REGISTER_ACTIVATION(type, LayerClass, help)                         \
  REGISTER_LAYER(type, LayerClass, help,                                    \
                 "\nlayer { name: \"x\" type: \"data\" data { shape: 5 } }" \
                 "\nlayer { name: \"y\" type: \"" #type "\" input: \"x\" }\n")

REGISTER_ACTIVATION(relu, ActivationLayer, "max(x, 0).");
REGISTER_ACTIVATION(sigmoid, SigmoidLayer, "1 / (1 + exp(-x)).");
REGISTER_ACTIVATION(tanh, ActivationLayer, "The hyperbolic tangent.");
REGISTER_ACTIVATION(gelu, ActivationLayer,
                    "x * Phi(x): the exact GELU, not the tanh approximation.");
REGISTER_ACTIVATION(gelu_tanh, ActivationLayer, "The tanh approximation of GELU, as in GPT-2.");
REGISTER_ACTIVATION(silu, ActivationLayer, "x * sigmoid(x).");

}  // namespace
}  // namespace paddle_lite
