#include "layers/dense/lora.h"

#include <cmath>

namespace paddle_lite {

Lora::Lora(LayerSetup& setup, const LoraConfig& config, int64_t inputs, int64_t outputs) {
  const int64_t rank = CheckedOption("lora.rank", config.rank(), config.rank() > 0, "above 0");
  const float alpha = config.alpha();
  CheckedOption("lora.alpha", alpha, alpha > 0 && std::isfinite(alpha), "above 0");
  RequireOption(config.target().empty(), "lora.target",
                "`target` chooses among the layers of a pretrained layer, and does not apply here");
  // B starts at zero, so training starts from the frozen layer's own results, as in peft.
  a_ = setup.AddParameter({"lora_A.weight", {rank, inputs}, InitByFanIn(inputs)});
  b_ = setup.AddParameter({"lora_B.weight", {outputs, rank}, InitConstant(0)});
  scales_ = setup.AddParameter({.name = "lora_scales",
                                .shape = {rank},
                                .initializer = InitConstant(alpha / static_cast<float>(rank)),
                                .constant = true});
  hidden_ = setup.AddBuffer({Lifetime::kKept, rank});
  dhidden_ = setup.AddBuffer({Lifetime::kBackward, rank});
}

void Lora::Forward(const ForwardContext& context, const Matrix& x, const Matrix& y) const {
  const bool constant = !context.IsBeingTrained(a_);
  context.Run(op::Gemm{.a = x,
                       .b = context.parameter(a_),
                       .transpose_b = true,
                       .c = context.buffer(hidden_),
                       .epilogue = {.scales = context.parameter(scales_)},
                       .constant_b = constant});
  context.Run(op::Gemm{.a = context.buffer(hidden_),
                       .b = context.parameter(b_),
                       .transpose_b = true,
                       .c = y,
                       .constant_b = constant});
}

void Lora::Backward(const BackwardContext& context, const Matrix& x, const Matrix& dy,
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

onnx::Value Lora::ExportOnnx(const onnx::ExportContext& context, const onnx::Value& x,
                             const onnx::Value& y) const {
  onnx::GraphWriter& w = context.writer();
  const onnx::Value hidden = w.Op("Gemm", {x, context.parameter(a_)}, {{"transB", 1}});
  const onnx::Value scaled = w.Op("Mul", {hidden, context.parameter(scales_)});
  return w.Op("Gemm", {scaled, context.parameter(b_), y}, {{"transB", 1}});
}

}  // namespace paddle_lite
