#include "layers/dense/affine.h"

namespace paddle_lite {

void Affine::Setup(LayerSetup& setup) {
  setup.ExpectInputs(1);
  const ArgumentType& input = setup.FloatInput(0);
  const int64_t size = setup.TakeSize();
  weight_shape_ = {size, input.width()};
  setup.SetOutput(input.FloatsOf({size}));
  setup.KeepInput(0);
  epilogue_.Setup(setup, initializer());
}

void Affine::Forward(const ForwardContext& context, const Matrix& weight,
                     const Matrix& scales) const {
  context.Run(op::Gemm{.a = context.input(0),
                       .b = weight,
                       .transpose_b = true,
                       .c = context.output(),
                       .epilogue = epilogue_.ForProduct(context, scales)});
}

void Affine::Backward(const BackwardContext& context, const Matrix& weight,
                      const Destination& dweight, const Matrix& scales) const {
  const Matrix& dy = context.output_gradient();
  context.Run(op::EpilogueBackward{.activation = epilogue_.activation(),
                                   .kept = epilogue_.Kept(context),
                                   .dy = dy,
                                   .dbias = epilogue_.ClaimBiasGradient(context)});
  if (dweight)
    context.Run(op::Gemm{.a = dy, .transpose_a = true, .b = context.input(0), .c = dweight});
  if (const Destination dx = context.ClaimInputGradient(0)) {
    if (scales) context.Run(op::Multiply{dy, scales, dy});
    context.Run(op::Gemm{.a = dy, .b = weight, .c = dx});
  }
}

}  // namespace paddle_lite
