#include "layers/dense/affine.h"

namespace paddle_lite {

void Affine::Setup(LayerSetup& setup) {
  setup.ExpectInputs(1);
  const ArgumentType& input = setup.FloatInput(0);
  const int64_t size = setup.TakeSize();
  weight_shape_ = {size, input.width()};
  setup.SetOutput(input.FloatsOf({size}));
  if (setup.TakeBias()) bias_ = setup.AddParameter({"bias", {size}, initializer()});

  setup.KeepInput(0);
  activation_ = setup.TakeActivation();
  if (SlopeNeedsInput(activation_)) {
    preactivation_ = setup.AddBuffer({Lifetime::kForBackward, size});
  } else if (activation_ != Activation::kNone) {
    setup.KeepOutput();
  }
}

void Affine::Forward(const ForwardContext& context, const Matrix& weight,
                     const Matrix& scales) const {
  context.Run(op::Gemm{.a = context.input(0),
                       .b = weight,
                       .transpose_b = true,
                       .c = context.output(),
                       .epilogue = {.scales = scales,
                                    .bias = context.parameter(bias_),
                                    .activation = activation_,
                                    .preactivation = context.buffer(preactivation_)}});
}

void Affine::Backward(const BackwardContext& context, const Matrix& weight,
                      const Destination& dweight, const Matrix& scales) const {
  const Matrix& dy = context.output_gradient();
  const bool kept_output = activation_ != Activation::kNone && !SlopeNeedsInput(activation_);
  context.Run(
      op::EpilogueBackward{.activation = activation_,
                           .kept = kept_output ? context.output() : context.buffer(preactivation_),
                           .dy = dy,
                           .dbias = context.ClaimGradient(bias_)});
  if (dweight)
    context.Run(op::Gemm{.a = dy, .transpose_a = true, .b = context.input(0), .c = dweight});
  if (const Destination dx = context.ClaimInputGradient(0)) {
    if (scales) context.Run(op::Multiply{dy, scales, dy});
    context.Run(op::Gemm{.a = dy, .b = weight, .c = dx});
  }
}

}  // namespace paddle_lite
