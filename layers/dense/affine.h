#pragma once

#include "layers/dense/fused_epilogue.h"
#include "layers/layer.h"

namespace paddle_lite {

// y = activation(x weight^T * scales + bias) in one pass, for layers that differ only in where the
// weight comes from.
class Affine {
 public:
  // Declares the output, the bias and what backward needs; the layer declares the weight.
  void Setup(LayerSetup& setup);

  // [outputs, inputs]
  const Shape& weight_shape() const { return weight_shape_; }
  Initializer initializer() const { return InitByFanIn(weight_shape_[1]); }

  void Forward(const ForwardContext& context, const Matrix& weight,
               const Matrix& scales = {}) const;

  // `dweight`, if present, gets the gradient of the weight with its scales multiplied in.
  void Backward(const BackwardContext& context, const Matrix& weight, const Destination& dweight,
                const Matrix& scales = {}) const;

 private:
  Shape weight_shape_;
  FusedEpilogue epilogue_;
};

}  // namespace paddle_lite
