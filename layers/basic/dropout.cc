// dropout: in training, y = 0 with the probability p, and x / (1 - p) otherwise. Outside training,
// y = x. x and y have any one shape.
//
// The network also appends one of these to any other layer that has a `dropout`.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class DropoutLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.FloatInput(0));
    setup.DeclareMemoryFormat(MemoryFormat::kAny);
    rate_ = setup.TakeDropout();
  }

  bool PassesThrough(bool training) const override { return !training || rate_ == 0; }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Dropout{context.random(), rate_, context.input(0), context.output()});
  }

  // The random stream repeats the mask of Forward, so the mask is not stored.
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
