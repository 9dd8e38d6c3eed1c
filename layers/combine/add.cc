// add: y = x0 + x1 + ... for each element. All inputs and y have any one shape.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class AddLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectAtLeastInputs(2);
    setup.SetOutput(setup.CommonInput());
    setup.DeclareMemoryFormat(MemoryFormat::kAny);
  }

  void Forward(const ForwardContext& context) const override {
    for (int i = 1; i < context.input_count(); ++i) {
      context.Run(op::Add{i == 1 ? context.input(0) : context.output(), context.input(i),
                          context.output()});
    }
  }

  void Backward(const BackwardContext& context) const override {
    for (int i = 0; i < context.input_count(); ++i) {
      if (const Destination dx = context.ClaimInputGradient(i)) {
        context.Run(op::Copy{context.output_gradient(), dx});
      }
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    return context.writer().Op("Sum", context.inputs());
  }
};

REGISTER_LAYER(add, AddLayer, "The sum of two or more inputs of one shape.", R"(
layer { name: "a" type: "data" data { shape: 5 } }
layer { name: "b" type: "data" data { shape: 5 } }
layer { name: "y" type: "add" input: ["a", "b"] }
)");

}  // namespace
}  // namespace paddle_lite
