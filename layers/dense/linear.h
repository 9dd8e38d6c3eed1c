#pragma once

#include <optional>

#include "layers/dense/fused_epilogue.h"
#include "layers/dense/lora.h"
#include "layers/dense/weight.h"
#include "layers/layer.h"

namespace paddle_lite {

// y = activation(x weight^T + bias), as a whole layer (fc) or as a projection inside one
// (attention, lstm). x is [rows, inputs], weight is [outputs, inputs], and y is [rows, outputs].
class Linear {
 public:
  Linear() = default;
  // A projection inside a layer, which declares the parameters itself. The bias may be absent.
  Linear(ParameterId weight, ParameterId bias) : weight_(weight), epilogue_(bias) {}

  // For a whole layer: takes `size`, `bias`, `activation` and `lora`, and declares the output and
  // the parameters. `norm` is null for a plain weight.
  void SetupWholeLayer(LayerSetup& setup, const WeightNormConfig* norm);

  ParameterId weight() const { return weight_.id(); }
  ParameterId bias() const { return epilogue_.bias(); }

  void Forward(const ForwardContext& context, const Matrix& x, const Matrix& y) const;
  // Writes the parameters' gradients, and `dx` if it is present. It overwrites `dy` only if there
  // is an activation or weight normalisation.
  void Backward(const BackwardContext& context, const Matrix& x, const Matrix& dy,
                const Destination& dx) const;
  // Leaves out the activation, which the exporter appends.
  onnx::Value ExportOnnx(const onnx::ExportContext& context, const onnx::Value& x) const;

 private:
  ProductWeight weight_;
  FusedEpilogue epilogue_;
  std::optional<Lora> lora_;
};

}  // namespace paddle_lite
