// patches: turns each image into a sequence with a step for each pixel, row by row, like
// x.flatten(2).transpose(1, 2). After a conv whose stride equals its kernel, the steps are the
// patch embeddings of a vision transformer. With `class_token`, a learned vector is the first step.
//
// x: [channels, height, width].  class_token: [channels].
// y: a sequence of height * width steps, or one more, of [channels].

#include "layers/image/window_options.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

class PatchesLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    // In NHWC layout, an image is already its pixels' channels end to end.
    const ArgumentType& image = ImageInput(setup);
    channels_ = image.shape[0];
    image_cols_ = image.width();
    if (setup.config().patches().class_token()) {
      class_token_ = setup.AddParameter({"class_token", {channels_}, InitNormal(0.02F)});
      token_cols_ = channels_;
    }
    setup.SetFixedLengthOutput({channels_}, sample_cols() / channels_);
  }

  void Forward(const ForwardContext& context) const override {
    const Matrix y = context.output().InRowsOf(sample_cols());
    context.Run(op::Copy{context.input(0), y.Columns(token_cols_, image_cols_)});
    if (const Matrix token = context.parameter(class_token_)) {
      // Multiplying ones by the token copies it into every row.
      const Matrix tokens = y.Columns(0, token_cols_);
      context.Run(op::Fill{1, tokens});
      context.Run(op::Multiply{tokens, token, tokens});
    }
  }

  void Backward(const BackwardContext& context) const override {
    const Matrix dy = context.output_gradient().InRowsOf(sample_cols());
    if (const Destination dx = context.ClaimInputGradient(0))
      context.Run(op::Copy{dy.Columns(token_cols_, image_cols_), dx});
    // The token's gradient is a sum over the samples, as a bias's is.
    if (const Destination dtoken = context.ClaimGradient(class_token_))
      context.Run(op::EpilogueBackward{.dy = dy.Columns(0, token_cols_), .dbias = dtoken});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    onnx::Value steps = w.Transpose(w.Reshape(context.input(0), {0, channels_, -1}), {0, 2, 1});
    if (class_token_ != ParameterId::kAbsent) {
      const onnx::Value samples = w.Op("Shape", {steps}, {{"end", 1}});
      const onnx::Value shape = w.Op("Concat", {samples, w.Ints({1, channels_})}, {{"axis", 0}});
      const onnx::Value tokens = w.Op("Expand", {context.parameter(class_token_), shape});
      steps = w.Op("Concat", {tokens, steps}, {{"axis", 1}});
    }
    return context.ReshapeToOutput(steps);
  }

 private:
  int64_t sample_cols() const { return token_cols_ + image_cols_; }

  int64_t channels_ = 0;
  int64_t image_cols_ = 0;
  int64_t token_cols_ = 0;  // 0 without a class token.
  ParameterId class_token_ = ParameterId::kAbsent;
};

REGISTER_LAYER(
    patches, PatchesLayer,
    "Turns an image into a sequence with a step for each pixel, for a vision transformer.",
    R"(
layer { name: "x" type: "data" data { shape: [2, 4, 6] } }
layer { name: "h" type: "conv" input: "x" size: 3 conv { kernel: 2 stride: 2 } }
layer { name: "y" type: "patches" input: "h" patches { class_token: true } }
)");

}  // namespace
}  // namespace paddle_lite
