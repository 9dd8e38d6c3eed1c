// truncate: y = x[..., :size]. A last axis that is no longer than that stays whole.

#include <algorithm>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class TruncateLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.keeps_first_values = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    ArgumentType output = setup.FloatInput(0);
    RequireOption(!output.shape.empty(), "input", "expected an input that has an axis to cut");
    input_size_ = output.last_axis();
    size_ = output.shape.back() = std::min(setup.TakeSize(), input_size_);
    setup.SetOutput(output);
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Copy{KeptPartOf(context.input(0)), context.output().InRowsOf(size_)});
  }

  void Backward(const BackwardContext& context) const override {
    const Destination dx = context.ClaimInputGradient(0);
    if (!dx) return;
    if (!dx.adds()) context.Run(op::Fill{0, dx});
    context.Run(op::Copy{context.output_gradient().InRowsOf(size_), {KeptPartOf(dx), dx.mode()}});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    return w.Slice(context.input(0), w.Ints({0}), w.Ints({size_}), /*axis=*/-1);
  }

 private:
  Matrix KeptPartOf(const Matrix& x) const { return x.InRowsOf(input_size_).Columns(0, size_); }

  int64_t input_size_ = 0;
  int64_t size_ = 0;
};

REGISTER_LAYER(truncate, TruncateLayer, "Keeps the first `size` values of the last axis.", R"(
layer { name: "x" type: "data" data { shape: [2, 5] } }
layer { name: "y" type: "truncate" input: "x" size: 3 }
)");

}  // namespace
}  // namespace paddle_lite
