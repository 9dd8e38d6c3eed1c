// softmax: y = exp(x) / sum(exp(x)) along the last axis. x and y have any one shape.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class SoftmaxLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.gives_probabilities_for = LossKind::kClasses};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.FloatInput(0));
    setup.KeepOutput();
    cols_ = setup.Input(0).last_axis();
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Softmax{context.input(0).InRowsOf(cols_), context.output().InRowsOf(cols_)});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::SoftmaxBackward{.y = context.output().InRowsOf(cols_),
                                    .dy = context.output_gradient().InRowsOf(cols_),
                                    .dx = context.ClaimInputGradient(0).InRowsOf(cols_)});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    return context.ReshapeToOutput(w.Op("Softmax", {w.Reshape(context.input(0), {-1, cols_})}));
  }

 private:
  int64_t cols_ = 0;
};

REGISTER_LAYER(softmax, SoftmaxLayer, "Turns logits into probabilities, along the last axis.", R"(
layer { name: "x" type: "data" data { shape: [2, 5] } }
layer { name: "y" type: "softmax" input: "x" }
)");

}  // namespace
}  // namespace paddle_lite
