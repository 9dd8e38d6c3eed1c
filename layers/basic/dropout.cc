#include "layers/layer.h"

namespace paddle_lite {
namespace {

// The network also puts one after any other layer that has a `dropout`.
class DropoutLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.FloatInput(0));
    setup.DeclareOrder(ValueOrder::kAny);
    rate_ = setup.TakeDropout();
  }

  bool PassesThrough(bool training) const override { return !training || rate_ == 0; }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Dropout{context.random(), rate_, context.input(0), context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::Dropout{context.random(), rate_, context.output_gradient(),
                            context.ClaimInputGradient(0)});
  }

 private:
  float rate_ = 0;
};

REGISTER_LAYER(dropout, DropoutLayer,
               "In training, zeroes values at random and scales up the rest.", R"(
layer { name: "x" type: "data" data { shape: 9 } }
layer { name: "y" type: "dropout" input: "x" dropout: 0.25 }
)");

}  // namespace
}  // namespace paddle_lite
