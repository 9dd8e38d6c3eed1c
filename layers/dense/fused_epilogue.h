#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// A layer's `bias` and `activation`, which its product applies before it stores a result.
class FusedEpilogue {
 public:
  // Follows SetOutput. The bias goes along the output's first axis.
  void Setup(LayerSetup& setup, const Initializer& initializer);

  // For the product that writes the output.
  op::Epilogue ForProduct(const ForwardContext& context, const Matrix& scales) const;

  Activation activation() const { return activation_; }
  // What the activation's slope follows from. Absent if there is no activation.
  Matrix Kept(const BackwardContext& context) const;
  Destination ClaimBiasGradient(const BackwardContext& context) const {
    return context.ClaimGradient(bias_);
  }

 private:
  Activation activation_ = Activation::kNone;
  ParameterId bias_ = ParameterId::kAbsent;
  BufferId preactivation_ = BufferId::kAbsent;
};

}  // namespace paddle_lite
