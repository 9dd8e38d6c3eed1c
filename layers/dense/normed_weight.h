#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// The weight g v / |v|. It is never stored: the product is taken with v, and its results are
// scaled.
class NormedWeight {
 public:
  // `shape` is that of v, with the outputs first.
  void Setup(LayerSetup& setup, const Shape& shape, const Initializer& initializer,
             const WeightNormConfig& config);

  Matrix v(const LayerContext& context) const { return context.parameter(v_); }
  // One for each output, once Forward has run.
  Matrix scales(const LayerContext& context) const { return context.buffer(scales_); }

  void Forward(const ForwardContext& context) const;

  // Calls product(dweight), which writes the gradient of the scaled weight if `dweight` is present.
  template <typename Product>
  void Backward(const BackwardContext& context, const Product& product) const {
    const Destination dv = context.ClaimGradient(v_);
    // Working in dv itself keeps a second copy out of the cache, unless dv already holds something.
    const Matrix dweight = dv && dv.adds() ? context.buffer(dweight_) : Matrix(dv);
    product(dweight);
    if (!dv) return;
    context.Run(op::WeightNormBackward{.v = context.parameter(v_),
                                       .g = context.parameter(g_).InRowsOf(gains_),
                                       .norms = context.buffer(norms_),
                                       .dweight = dweight,
                                       .dv = dv,
                                       .dg = context.ClaimGradient(g_).InRowsOf(gains_)});
  }

 private:
  int64_t gains_ = 0;
  ParameterId v_{};
  ParameterId g_{};
  BufferId norms_{};
  BufferId scales_{};
  BufferId dweight_{};
};

}  // namespace paddle_lite
