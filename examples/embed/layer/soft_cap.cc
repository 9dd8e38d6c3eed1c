// soft_cap: y = limit * tanh(x / limit) for each element. x and y have any one shape.

#include <paddle_lite/layers/layer.h>

#include "soft_cap.pb.h"

namespace {

namespace pl = paddle_lite;

class SoftCapLayer : public pl::Layer {
 public:
  void Setup(pl::LayerSetup& setup) override {
    setup.ExpectInputs(1);
    setup.SetOutput(setup.FloatInput(0));
    const float limit = setup.config().GetExtension(example::soft_cap).limit();
    pl::CheckedOption("soft_cap.limit", limit, limit > 0, "above 0");
    const int64_t width = setup.Input(0).width();
    limit_ = setup.AddParameter({"limit", {width}, pl::InitConstant(limit), /*constant=*/true});
    scale_ = setup.AddParameter({"scale", {width}, pl::InitConstant(1 / limit), /*constant=*/true});
    tanh_ = setup.AddBuffer({pl::Lifetime::kKept, width});
  }

  void Forward(const pl::ForwardContext& context) const override {
    const pl::Matrix tanh = context.buffer(tanh_);
    context.Run(pl::op::Multiply{context.input(0), context.parameter(scale_), tanh});
    context.Run(pl::op::Activate{pl::Activation::kTanh, tanh, tanh});
    context.Run(pl::op::Multiply{tanh, context.parameter(limit_), context.output()});
  }

  void Backward(const pl::BackwardContext& context) const override {
    context.Run(pl::op::ActivateBackward{pl::Activation::kTanh, context.buffer(tanh_),
                                         context.output_gradient(), context.ClaimInputGradient(0)});
  }

  pl::onnx::Value ExportOnnx(const pl::onnx::ExportContext& context) const override {
    pl::onnx::GraphWriter& w = context.writer();
    const pl::onnx::Value scaled = w.Op("Mul", {context.FlatInput(0), context.parameter(scale_)});
    const pl::onnx::Value tanh = w.Op("Tanh", {scaled});
    return context.ReshapeToOutput(w.Op("Mul", {tanh, context.parameter(limit_)}));
  }

 private:
  pl::ParameterId limit_{};
  pl::ParameterId scale_{};
  pl::BufferId tanh_{};
};

REGISTER_LAYER(soft_cap, SoftCapLayer, "limit * tanh(x / limit).", R"(
layer { name: "x" type: "data" data { shape: 5 } }
layer { name: "y" type: "soft_cap" input: "x" [example.soft_cap] { limit: 0.5 } }
)");

}  // namespace
