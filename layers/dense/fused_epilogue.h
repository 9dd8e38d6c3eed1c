#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// A layer's `bias` and `activation`, fused into its matrix product or convolution, so that they
// need no second pass over the output.
class FusedEpilogue {
 public:
  FusedEpilogue() = default;
  // A bias, which may be absent, and no activation.
  explicit FusedEpilogue(ParameterId bias) : bias_(bias) {}

  // Call this after SetOutput. The bias has a value for each index of the output's first axis.
  void Setup(LayerSetup& setup, const Initializer& initializer) {
    const ArgumentType& output = setup.spec().output;
    bias_ = setup.AddBias({"bias", {output.shape.at(0)}, initializer});
    activation_ = setup.TakeActivation();
    if (activation_ == Activation::kNone) {
      setup.DeclareFolding(Folding::kTakesNext);
    } else if (SlopeNeedsInput(activation_)) {
      preactivation_ = setup.AddBuffer({Lifetime::kForBackward, output.width()});
    } else {
      setup.KeepOutput();
    }
  }

  // The epilogue to pass to the product. `scales` may be absent.
  op::Epilogue ForProduct(const ForwardContext& context, const Matrix& scales) const {
    return context.WithNextFolded({.scales = scales,
                                   .bias = context.parameter(bias_),
                                   .activation = activation_,
                                   .preactivation = context.buffer(preactivation_)});
  }

  ParameterId bias() const { return bias_; }
  Activation activation() const { return activation_; }

  // What the activation's derivative is computed from: its input or its output. It is absent if
  // there is no activation.
  Matrix Kept(const BackwardContext& context) const {
    const bool kept_output = activation_ != Activation::kNone && !SlopeNeedsInput(activation_);
    return kept_output ? context.output() : context.buffer(preactivation_);
  }

 private:
  Activation activation_ = Activation::kNone;
  ParameterId bias_ = ParameterId::kAbsent;
  BufferId preactivation_ = BufferId::kAbsent;
};

}  // namespace paddle_lite
