// l2_normalize: y = x / sqrt(max(sum(x^2), epsilon)) along `axis`, like F.normalize. x and y have
// any one shape.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class L2NormalizeLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.gives_unit_vectors = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.FloatInput(0);
    const L2NormalizeConfig& config = setup.config().l2_normalize();
    epsilon_ = NonNegativeOption("l2_normalize.epsilon", config.epsilon());
    const int axis = setup.ResolveAxis("l2_normalize.axis", config.axis());
    RequireOption(axis > 0 || !input.sequence, "l2_normalize.axis",
                  "cannot normalise sequences along the batch: {}", setup.DescribeInput(0));
    axis_ = axis;
    interleaved_ = ElementCount(std::span(input.shape).subspan(axis));
    length_ = axis == 0 ? kWholeBatch : input.shape[axis - 1];
    norms_ = setup.AddBuffer(axis == 0 ? Buffer{.cols = interleaved_, .rows = 1}
                                       : Buffer{.cols = input.width() / length_});
    setup.SetOutput(input);
    setup.KeepOutput();
  }

  void Forward(const ForwardContext& context) const override {
    const int64_t cols = Cols(context.output());
    context.Run(op::L2Normalize{.x = context.input(0).InRowsOf(cols),
                                .interleaved = interleaved_,
                                .epsilon = epsilon_,
                                .y = context.output().InRowsOf(cols),
                                .norms = context.buffer(norms_).InRowsOf(interleaved_)});
  }

  void Backward(const BackwardContext& context) const override {
    const int64_t cols = Cols(context.output());
    context.Run(op::L2NormalizeBackward{.y = context.output().InRowsOf(cols),
                                        .norms = context.buffer(norms_).InRowsOf(interleaved_),
                                        .dy = context.output_gradient().InRowsOf(cols),
                                        .dx = context.ClaimInputGradient(0).InRowsOf(cols)});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    return onnx::DivideByNorm(context.writer(), context.input(0), axis_, epsilon_);
  }

 private:
  static constexpr int64_t kWholeBatch = 0;

  // One row of the operation spans the axis and all later axes.
  int64_t Cols(const Matrix& batch) const {
    return (length_ == kWholeBatch ? batch.rows() : length_) * interleaved_;
  }

  float epsilon_ = 0;
  int64_t axis_ = 0;         // The batch is axis 0.
  int64_t length_ = 0;       // The size of the axis.
  int64_t interleaved_ = 0;  // The stride of the axis: the product of all later sizes.
  BufferId norms_{};
};

REGISTER_LAYER(l2_normalize, L2NormalizeLayer, "x / sqrt(max(sum(x^2), epsilon)) along one axis.",
               R"(
layer { name: "x" type: "data" data { shape: [2, 3, 4] } }
layer { name: "y" type: "l2_normalize" input: "x" l2_normalize { axis: 2 } }
)");

}  // namespace
}  // namespace paddle_lite
