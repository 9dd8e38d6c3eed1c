// scale: y = x * weight along the last axis. This is the LayerScale of vision transformers.
//
// x, y: [..., size].  weight: [size].

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class ScaleLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.FloatInput(0));
    setup.KeepInput(0);
    size_ = setup.Input(0).last_axis();
    weight_ = setup.AddParameter({"weight", {size_}, InitConstant(1)});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Multiply{context.input(0).InRowsOf(size_), context.parameter(weight_),
                             context.output().InRowsOf(size_)});
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dy = context.output_gradient().InRowsOf(size_);
    if (const Destination dx = context.ClaimInputGradient(0))
      context.Run(op::Multiply{dy, context.parameter(weight_), dx.InRowsOf(size_)});
    if (const Destination dweight = context.ClaimGradient(weight_)) {
      // The weight's gradient is the sum of dy * x over the rows, as a bias's is that of dy.
      context.Run(op::Multiply{dy, context.input(0).InRowsOf(size_), dy});
      context.Run(op::EpilogueBackward{.dy = dy, .dbias = dweight});
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    return context.writer().Op("Mul", {context.input(0), context.parameter(weight_)});
  }

 private:
  int64_t size_ = 0;
  ParameterId weight_{};
};

REGISTER_LAYER(scale, ScaleLayer, "Multiplies the last axis by a learned vector (LayerScale).", R"(
layer { name: "x" type: "data" data { shape: [2, 5] } }
layer { name: "y" type: "scale" input: "x" }
)");

}  // namespace
}  // namespace paddle_lite
