#include "layers/layer.h"

namespace paddle_lite {
namespace {

// Its type is the name of its function. The network also puts one after any layer that has an
// `activation` and does not apply it itself.
class ActivationLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.FloatInput(0));
    setup.DeclareOrder(ValueOrder::kAny);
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
                    "x times the normal distribution function of x; not the tanh estimate.");
REGISTER_ACTIVATION(silu, ActivationLayer, "x * sigmoid(x).");

}  // namespace
}  // namespace paddle_lite
