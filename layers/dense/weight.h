#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// The weight of a matrix product or a convolution: either a plain parameter or, with weight
// normalisation, g v / |v|. The normalised weight is never stored. The product is taken with v, and
// each of its outputs is then scaled by g / |v|.
class ProductWeight {
 public:
  ProductWeight() = default;
  explicit ProductWeight(ParameterId plain) : values_(plain) {}

  // Declares `weight`; or `weight_v` and `weight_g`, unless `norm` is null. The first axis of
  // `shape` is the outputs.
  void Setup(LayerSetup& setup, const Shape& shape, const Initializer& initializer,
             const WeightNormConfig* norm);

  // The parameter that the product is taken with: the plain weight, or v.
  ParameterId id() const { return values_; }
  // A factor for each output, valid after Forward. It is absent for a plain weight.
  Matrix scales(const LayerContext& context) const { return context.buffer(scales_); }

  // Call this before the product.
  void Forward(const ForwardContext& context) const;

  // Calls product_backward(dweight), which must write the gradient of the effective weight if
  // `dweight` is present. Then derives the gradients of g and v from that.
  template <typename ProductBackward>
  void Backward(const BackwardContext& context, const ProductBackward& product_backward) const {
    const Destination dvalues = context.ClaimGradient(values_);
    if (!is_normalized() || !dvalues) return product_backward(dvalues);
    // Working in place saves a second matrix, but only if there is no earlier gradient to add to.
    const Matrix dweight = dvalues.adds() ? context.buffer(dweight_) : Matrix(dvalues);
    product_backward(dweight);
    context.Run(op::WeightNormBackward{.v = context.parameter(values_),
                                       .g = context.parameter(g_).InRowsOf(gain_count_),
                                       .norms = context.buffer(norms_),
                                       .dweight = dweight,
                                       .dv = dvalues,
                                       .dg = context.ClaimGradient(g_).InRowsOf(gain_count_)});
  }

  // The effective weight, as a constant.
  onnx::Value ExportOnnx(const onnx::ExportContext& context) const;

 private:
  bool is_normalized() const { return g_ != ParameterId::kAbsent; }

  Shape shape_;
  int64_t gain_count_ = 0;
  ParameterId values_{};
  ParameterId g_ = ParameterId::kAbsent;
  BufferId norms_{};
  BufferId scales_ = BufferId::kAbsent;
  BufferId dweight_{};
};

}  // namespace paddle_lite
