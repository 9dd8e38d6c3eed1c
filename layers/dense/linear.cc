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
}

void Linear::Forward(const ForwardContext& context, const Matrix& x, const Matrix& y) const {
  weight_.Forward(context);
  context.Run(op::Gemm{.a = x,
                       .b = context.parameter(weight()),
                       .transpose_b = true,
                       .c = y,
                       .epilogue = epilogue_.ForProduct(context, weight_.scales(context))});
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
  if (!dx) return;
  if (const Matrix scales = weight_.scales(context)) context.Run(op::Multiply{dy, scales, dy});
  context.Run(op::Gemm{.a = dy, .b = context.parameter(weight()), .c = dx});
}

onnx::Value Linear::ExportOnnx(const onnx::ExportContext& context, const onnx::Value& x) const {
  const onnx::Value matrix = weight_.ExportOnnx(context);
  return context.writer().Op("Gemm", onnx::WithOptionalBias({x, matrix}, context.parameter(bias())),
                             {{"transB", 1}});
}

}  // namespace paddle_lite
