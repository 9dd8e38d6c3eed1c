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
  void SetupWholeLayer(LayerSetup& setup, const WeightNormConfig* norm) {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.FloatInput(0);
    const int64_t size = setup.TakeSize();
    setup.SetOutput(input.FloatsOf({size}));
    setup.KeepInput(0);
    const Initializer initializer = InitByFanIn(input.width());
    epilogue_.Setup(setup, initializer);
    weight_.Setup(setup, {size, input.width()}, initializer, norm);
    if (epilogue_.activation() == Activation::kNone)
      setup.DeclareOutputScales({weight_.gain(), bias()});
    if (norm != nullptr) return;
    setup.parameter(weight()).use = WeightUse::kPackable;
    if (const LoraConfig* lora = setup.TakeLora()) {
      lora_.emplace(setup, *lora, input.width(), size);
      setup.parameter(weight()).frozen = true;
      if (bias() != ParameterId::kAbsent) setup.parameter(bias()).frozen = true;
    }
  }

  ParameterId weight() const { return weight_.id(); }
  ParameterId bias() const { return epilogue_.bias(); }

  void Forward(const ForwardContext& context, const Matrix& x, const Matrix& y) const {
    weight_.Forward(context);
    if (lora_) lora_->Forward(context, x, y);
    context.Project(x, weight(), {y, lora_ ? WriteMode::kAdd : WriteMode::kOverwrite},
                    epilogue_.ForProduct(context, weight_.scales(context)));
  }

  // Writes the parameters' gradients, and `dx` if it is present. It overwrites `dy` only if there
  // is an activation or weight normalisation.
  void Backward(const BackwardContext& context, const Matrix& x, const Matrix& dy,
                const Destination& dx) const {
    context.Run(op::EpilogueBackward{.activation = epilogue_.activation(),
                                     .kept = epilogue_.Kept(context),
                                     .dy = dy,
                                     .dbias = context.ClaimGradient(epilogue_.bias())});
    weight_.Backward(context, [&](const Destination& dweight) {
      if (dweight) context.Run(op::Gemm{.a = dy, .transpose_a = true, .b = x, .c = dweight});
    });
    if (dx) {
      if (const Matrix scales = weight_.scales(context)) context.Run(op::Multiply{dy, scales, dy});
      context.Run(op::Gemm{.a = dy, .b = context.parameter(weight()), .c = dx});
    }
    if (lora_) lora_->Backward(context, x, dy, dx);
  }

  // Leaves out the activation, which the exporter appends.
  onnx::Value ExportOnnx(const onnx::ExportContext& context, const onnx::Value& x) const {
    const onnx::Value matrix = weight_.ExportOnnx(context);
    const onnx::Value y = context.writer().Op(
        "Gemm", onnx::WithOptionalBias({x, matrix}, context.parameter(bias())), {{"transB", 1}});
    return lora_ ? lora_->ExportOnnx(context, x, y) : y;
  }

 private:
  ProductWeight weight_;
  FusedEpilogue epilogue_;
  std::optional<Lora> lora_;
};

}  // namespace paddle_lite
