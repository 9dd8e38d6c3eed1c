#include "layers/layer.h"

namespace paddle_lite {
namespace {

class RowL2NormLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.FloatInput(0));
    setup.KeepOutput();
    norms_ = setup.AddBuffer({Lifetime::kKept});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::L2Normalize{
        .x = context.input(0), .y = context.output(), .norms = context.buffer(norms_)});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::L2NormalizeBackward{.y = context.output(),
                                        .norms = context.buffer(norms_),
                                        .dy = context.output_gradient(),
                                        .dx = context.ClaimInputGradient(0)});
  }

 private:
  BufferId norms_{};
};

REGISTER_LAYER(row_l2_norm, RowL2NormLayer,
               "x / |x| for each whole sample or step. Zeros stay zeros.", R"(
layer { name: "x" type: "data" data { shape: 5 } }
layer { name: "y" type: "row_l2_norm" input: "x" }
)");

}  // namespace
}  // namespace paddle_lite
