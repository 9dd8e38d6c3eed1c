#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// A low-rank adapter (LoRA; Hu et al., 2021) beside a frozen linear map. It adds
// (alpha / rank) x A^T B^T, where A is lora_A.weight [rank, inputs] and B is lora_B.weight
// [outputs, rank]. It is never merged into the weight, so the weight may have any format.
class Lora {
 public:
  Lora(LayerSetup& setup, const LoraConfig& config, int64_t inputs, int64_t outputs);

  // Overwrites y with the adapter's term.
  void Forward(const ForwardContext& context, const Matrix& x, const Matrix& y) const;
  // Adds to `dx`, if that is present.
  void Backward(const BackwardContext& context, const Matrix& x, const Matrix& dy,
                const Matrix& dx) const;
  // Returns `y` plus the adapter's term.
  onnx::Value ExportOnnx(const onnx::ExportContext& context, const onnx::Value& x,
                         const onnx::Value& y) const;

 private:
  ParameterId a_{};
  ParameterId b_{};
  ParameterId scales_{};  // alpha / rank, for each of the rank's columns.
  BufferId hidden_{};     // x A^T, scaled.
  BufferId dhidden_{};
};

}  // namespace paddle_lite
