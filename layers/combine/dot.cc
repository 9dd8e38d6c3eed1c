// dot: y = sum(a * b). a and b have any one shape, and y is [1].

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class DotLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(2);
    setup.SetOutput(setup.CommonInput().FloatsOf({1}));
    setup.KeepInputs();
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::RowDot{context.input(0), context.input(1), context.output()});
  }

  void Backward(const BackwardContext& context) const override {
    for (const int i : {0, 1}) {
      if (const Destination dx = context.ClaimInputGradient(i)) {
        context.Run(op::Multiply{context.input(1 - i), context.output_gradient(), dx});
      }
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    return onnx::DotOfRows(context.writer(), context.FlatInput(0), context.FlatInput(1));
  }
};

REGISTER_LAYER(dot, DotLayer, "The dot product of two inputs, for each sample or step.", R"(
layer { name: "a" type: "data" data { shape: 5 } }
layer { name: "b" type: "data" data { shape: 5 } }
layer { name: "y" type: "dot" input: ["a", "b"] }
)");

}  // namespace
}  // namespace paddle_lite
