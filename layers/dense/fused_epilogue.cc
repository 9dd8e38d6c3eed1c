#include "layers/dense/fused_epilogue.h"

namespace paddle_lite {

void FusedEpilogue::Setup(LayerSetup& setup, const Initializer& initializer) {
  const ArgumentType& output = setup.spec().output;
  if (setup.TakeBias()) bias_ = setup.AddParameter({"bias", {output.shape.at(0)}, initializer});
  activation_ = setup.TakeActivation();
  if (activation_ == Activation::kNone) {
    setup.DeclareFolding(Folding::kTakesNext);
  } else if (SlopeNeedsInput(activation_)) {
    preactivation_ = setup.AddBuffer({Lifetime::kForBackward, output.width()});
  } else {
    setup.KeepOutput();
  }
}

op::Epilogue FusedEpilogue::ForProduct(const ForwardContext& context, const Matrix& scales) const {
  return context.WithNextFolded({.scales = scales,
                                 .bias = context.parameter(bias_),
                                 .activation = activation_,
                                 .preactivation = context.buffer(preactivation_)});
}

Matrix FusedEpilogue::Kept(const BackwardContext& context) const {
  const bool kept_output = activation_ != Activation::kNone && !SlopeNeedsInput(activation_);
  return kept_output ? context.output() : context.buffer(preactivation_);
}

}  // namespace paddle_lite
