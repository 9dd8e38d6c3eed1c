#pragma once

#include <cmath>
#include <span>
#include <vector>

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
             const WeightNormConfig* norm) {
    values_ = setup.AddParameter({norm == nullptr ? "weight" : "weight_v", shape, initializer});
    setup.parameter(values_).use = WeightUse::kQuantizable;
    if (norm == nullptr) return;
    shape_ = shape;
    const int64_t outputs = shape.at(0);
    Shape gain_shape;
    if (norm->scope() == WeightNormConfig::ROW) {
      gain_shape.assign(shape.size(), 1);
      gain_shape[0] = outputs;
    }
    gain_count_ = ElementCount(gain_shape);
    g_ = setup.AddParameter({"weight_g", gain_shape, InitToNormOf(values_)});
    norms_ = setup.AddBuffer({.cols = gain_count_, .rows = 1});
    scales_ = setup.AddBuffer({.cols = outputs, .rows = 1});
    dweight_ = setup.AddBuffer(
        {.lifetime = Lifetime::kBackward, .cols = ElementCount(shape) / outputs, .rows = outputs});
  }

  // The parameter that the product is taken with: the plain weight, or v.
  ParameterId id() const { return values_; }
  // The parameter that the product is proportional to: the plain weight, or g.
  ParameterId gain() const { return is_normalized() ? g_ : values_; }
  // A factor for each output, valid after Forward. It is absent for a plain weight.
  Matrix scales(const LayerContext& context) const { return context.buffer(scales_); }

  // Call this before the product.
  void Forward(const ForwardContext& context) const {
    if (!is_normalized()) return;
    context.Run(op::WeightNorm{.v = context.parameter(values_),
                               .g = context.parameter(g_).InRowsOf(gain_count_),
                               .norms = context.buffer(norms_),
                               .scales = context.buffer(scales_)});
  }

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
  onnx::Value ExportOnnx(const onnx::ExportContext& context) const {
    if (!is_normalized()) return context.parameter(values_);
    std::vector<float> weight = context.ParameterValues(values_);
    const std::vector<float> gains = context.ParameterValues(g_);
    const size_t width = weight.size() / gains.size();
    for (size_t i = 0; i < gains.size(); ++i) {
      const std::span<float> part = std::span(weight).subspan(i * width, width);
      double squares = 0;
      for (const double value : part) squares += value * value;
      const double scale = squares == 0 ? 0 : gains[i] / std::sqrt(squares);
      for (float& value : part) value = static_cast<float>(value * scale);
    }
    return context.writer().Floats(shape_, weight);
  }

 private:
  // g starts at |v|, so that the weight starts at v.
  static Initializer InitToNormOf(ParameterId v_id) {
    return [v_id](const InitContext& init) {
      const Matrix& v = init.earlier[static_cast<int>(v_id)];
      const OwnedMatrix ones = init.backend.NewMatrix(1, init.value.size());
      const OwnedMatrix scales = init.backend.NewMatrix(1, v.rows());
      init.backend.Run(op::Fill{1, ones.matrix});
      init.backend.Run(
          op::WeightNorm{v, ones.matrix, init.value.InRowsOf(init.value.size()), scales.matrix});
      init.backend.Wait();  // The operation must finish before `ones` and `scales` are freed.
    };
  }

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
