// row_l2_norm: y = x / |x| over a whole sample or step. x and y have any one shape.

#include <cfloat>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class RowL2NormLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.gives_unit_vectors = true};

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

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const onnx::Value x = context.FlatInput(0);
    // Dividing by the largest magnitude first keeps the squares from overflowing or underflowing.
    const onnx::Value largest = w.Op("ReduceMax", {w.Op("Abs", {x})}, {{"axes", Shape{1}}});
    const onnx::Value scaled = w.Op("Div", {x, w.Op("Max", {largest, w.Float(FLT_MIN)})});
    return context.ReshapeToOutput(onnx::DivideByNorm(w, scaled, /*axis=*/1, /*epsilon=*/0));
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
