#include "layers/dense/linear.h"

namespace paddle_lite {

void Linear::SetupWholeLayer(LayerSetup& setup, const WeightNormConfig* norm) {
  setup.ExpectInputs(1);
  const ArgumentType& input = setup.FloatInput(0);
  const int64_t size = setup.TakeSize();
  setup.SetOutput(input.FloatsOf({size}));
  setup.KeepInput(0);
  const Initializer initializer = InitByFanIn(input.width());
  epilogue_.Setup(setup, initializer);
  weight_.Setup(setup, {size, input.width()}, initializer, norm);
  if (norm != nullptr) return;
  setup.parameter(weight()).use = WeightUse::kPackable;
  if (const LoraConfig* lora = setup.TakeLora()) {
    lora_.emplace(setup, *lora, input.width(), size);
    setup.parameter(weight()).frozen = true;
    if (bias() != ParameterId::kAbsent) setup.parameter(bias()).frozen = true;
  }
}

void Linear::Forward(const ForwardContext& context, const Matrix& x, const Matrix& y) const {
  weight_.Forward(context);
  if (lora_) lora_->Forward(context, x, y);
  context.Run(op::Gemm{.a = x,
                       .b = context.parameter(weight()),
                       .transpose_b = true,
                       .c = {y, lora_ ? WriteMode::kAdd : WriteMode::kOverwrite},
                       .epilogue = epilogue_.ForProduct(context, weight_.scales(context)),
                       .constant_b = !context.IsBeingTrained(weight())});
}

void Linear::Backward(const BackwardContext& context, const Matrix& x, const Matrix& dy,
                      const Destination& dx) const {
  context.Run(op::EpilogueBackward{.activation = epilogue_.activation(),
                                   .kept = epilogue_.Kept(context),
                                   .dy = dy,
                                   .dbias = epilogue_.ClaimBiasGradient(context)});
  weight_.Backward(context, [&](const Destination& dweight) {
    if (dweight) context.Run(op::Gemm{.a = dy, .transpose_a = true, .b = x, .c = dweight});
  });
  if (dx) {
    if (const Matrix scales = weight_.scales(context)) context.Run(op::Multiply{dy, scales, dy});
    context.Run(op::Gemm{.a = dy, .b = context.parameter(weight()), .c = dx});
  }
  if (lora_) lora_->Backward(context, x, dy, dx);
}

onnx::Value Linear::ExportOnnx(const onnx::ExportContext& context, const onnx::Value& x) const {
  const onnx::Value matrix = weight_.ExportOnnx(context);
  const onnx::Value y = context.writer().Op(
      "Gemm", onnx::WithOptionalBias({x, matrix}, context.parameter(bias())), {{"transB", 1}});
  return lora_ ? lora_->ExportOnnx(context, x, y) : y;
}

}  // namespace paddle_lite
