#pragma once

#include "layers/layer.h"

namespace paddle_lite {

// A low-rank adapter (LoRA; Hu et al., 2021) beside a frozen linear map. It adds
// (alpha / rank) x A^T B^T, where A is lora_A.weight [rank, inputs] and B is lora_B.weight
// [outputs, rank]. It is never merged into the weight, so the weight may have any format.
class Lora {
 public:
  Lora(LayerSetup& setup, const LoraConfig& config, int64_t inputs, int64_t outputs) {
    const int64_t rank = PositiveOption("lora.rank", config.rank());
    const float alpha = PositiveOption("lora.alpha", config.alpha());
    RequireOption(
        config.target().empty(), "lora.target",
        "`target` chooses among the layers of a pretrained layer, and does not apply here");
    // B starts at zero, so training starts from the frozen layer's own results, as in peft.
    a_ = setup.AddParameter({"lora_A.weight", {rank, inputs}, InitByFanIn(inputs)});
    b_ = setup.AddParameter({"lora_B.weight", {outputs, rank}, InitConstant(0)});
    scales_ =
        setup.AddConstant("lora_scales", {rank}, InitConstant(alpha / static_cast<float>(rank)));
    hidden_ = setup.AddBuffer({Lifetime::kKept, rank});
    dhidden_ = setup.AddBuffer({Lifetime::kBackward, rank});
  }

  // Overwrites y with the adapter's term.
  void Forward(const ForwardContext& context, const Matrix& x, const Matrix& y) const {
    context.Project(x, a_, context.buffer(hidden_), {.scales = context.parameter(scales_)});
    context.Project(context.buffer(hidden_), b_, y);
  }

  // Adds to `dx`, if that is present.
  void Backward(const BackwardContext& context, const Matrix& x, const Matrix& dy,
                const Matrix& dx) const {
    const Matrix dhidden = context.buffer(dhidden_);
    if (const Destination db = context.ClaimGradient(b_))
      context.Run(op::Gemm{.a = dy, .transpose_a = true, .b = context.buffer(hidden_), .c = db});
    context.Run(op::Gemm{.a = dy,
                         .b = context.parameter(b_),
                         .c = dhidden,
                         .epilogue = {.scales = context.parameter(scales_)}});
    if (const Destination da = context.ClaimGradient(a_))
      context.Run(op::Gemm{.a = dhidden, .transpose_a = true, .b = x, .c = da});
    if (dx)
      context.Run(op::Gemm{.a = dhidden, .b = context.parameter(a_), .c = {dx, WriteMode::kAdd}});
  }

  // Returns `y` plus the adapter's term.
  onnx::Value ExportOnnx(const onnx::ExportContext& context, const onnx::Value& x,
                         const onnx::Value& y) const {
    onnx::GraphWriter& w = context.writer();
    const onnx::Value hidden = w.Op("Gemm", {x, context.parameter(a_)}, {{"transB", 1}});
    const onnx::Value scaled = w.Op("Mul", {hidden, context.parameter(scales_)});
    return w.Op("Gemm", {scaled, context.parameter(b_), y}, {{"transB", 1}});
  }

 private:
  ParameterId a_{};
  ParameterId b_{};
  ParameterId scales_{};  // alpha / rank, for each of the rank's columns.
  BufferId hidden_{};     // x A^T, scaled.
  BufferId dhidden_{};
};

}  // namespace paddle_lite
