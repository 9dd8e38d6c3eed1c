// multiply: y = x0 * x1 * ... for each element. All inputs and y have any one shape.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class MultiplyLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectAtLeastInputs(2);
    setup.SetOutput(setup.CommonInput());
    setup.DeclareMemoryFormat(MemoryFormat::kAny);
    setup.KeepInputs();
    if (setup.input_count() > 2) {
      others_ = setup.AddBuffer({Lifetime::kBackward, setup.Input(0).width()});
    }
  }

  void Forward(const ForwardContext& context) const override {
    for (int i = 1; i < context.input_count(); ++i) {
      context.Run(op::Multiply{i == 1 ? context.input(0) : context.output(), context.input(i),
                               context.output()});
    }
  }

  void Backward(const BackwardContext& context) const override {
    for (int i = 0; i < context.input_count(); ++i) {
      if (const Destination dx = context.ClaimInputGradient(i)) {
        context.Run(op::Multiply{context.output_gradient(), ProductWithout(context, i), dx});
      }
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::Value product;
    for (const onnx::Value& factor : context.inputs())
      product = product.empty() ? factor : context.writer().Op("Mul", {product, factor});
    return product;
  }

 private:
  // The product of all other inputs. Dividing the output by the one left out would fail on zeros.
  Matrix ProductWithout(const BackwardContext& context, int left_out) const {
    Matrix product;
    for (int i = 0; i < context.input_count(); ++i) {
      if (i == left_out) continue;
      if (product) context.Run(op::Multiply{product, context.input(i), context.buffer(others_)});
      product = product ? context.buffer(others_) : context.input(i);
    }
    return product;
  }

  BufferId others_ = BufferId::kAbsent;
};

REGISTER_LAYER(multiply, MultiplyLayer,
               "The element-wise product of two or more inputs of one shape.", R"(
layer { name: "a" type: "data" data { shape: 5 } }
layer { name: "b" type: "data" data { shape: 5 } }
layer { name: "y" type: "multiply" input: ["a", "b"] }
)");

}  // namespace
}  // namespace paddle_lite
