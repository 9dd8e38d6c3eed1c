// conv: y = activation(conv2d(x, weight) + bias), like nn.Conv2d. It computes in NHWC layout.
//
// x: [channels, height, width].  weight: [size, channels / groups, kernel height, kernel width].
// bias: [size].  y: [size, output height, output width], where
// output = (input + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1.

#include "layers/dense/fused_epilogue.h"
#include "layers/dense/weight.h"
#include "layers/image/window_options.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

class ConvLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    const ConvConfig& config = setup.config().conv();
    ChooseChannels(setup, config);
    RequireOption(!config.kernel().empty(), "conv",
                  "expected a kernel, such as `conv {{ kernel: 3 }}`");
    const WindowOptions options{ReadSides("conv.kernel", config.kernel(), 1, {}),
                                ReadSides("conv.stride", config.stride(), 1, {1, 1}),
                                ReadSides("conv.padding", config.padding(), 0, {0, 0}),
                                ReadSides("conv.dilation", config.dilation(), 1, {1, 1})};
    shape_.window = SlideOverInput(setup, options, shape_.out_channels);
    setup.KeepInput(0);

    const Shape weight{shape_.out_channels, shape_.group_inputs(), options.kernel[0],
                       options.kernel[1]};
    const Initializer initializer = InitByFanIn(ElementCount(weight) / weight[0]);
    weight_.Setup(setup, weight, initializer,
                  config.has_weight_norm() ? &config.weight_norm() : nullptr);
    epilogue_.Setup(setup, initializer);
  }

  void Forward(const ForwardContext& context) const override {
    weight_.Forward(context);
    context.Run(op::Conv{.shape = shape_,
                         .x = context.input(0),
                         .weight = context.parameter(weight_.id()),
                         .y = context.output(),
                         .epilogue = epilogue_.ForProduct(context, weight_.scales(context))});
  }

  void Backward(const BackwardContext& context) const override {
    weight_.Backward(context, [&](const Destination& dweight) {
      context.Run(op::ConvBackward{.shape = shape_,
                                   .x = context.input(0),
                                   .weight = context.parameter(weight_.id()),
                                   .scales = weight_.scales(context),
                                   .activation = epilogue_.activation(),
                                   .kept = epilogue_.Kept(context),
                                   .dy = context.output_gradient(),
                                   .dx = context.ClaimInputGradient(0),
                                   .dweight = dweight,
                                   .dbias = context.ClaimGradient(epilogue_.bias())});
    });
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    std::vector<onnx::Attribute> attributes = WindowAttributes(shape_.window);
    attributes.push_back(
        {"dilations", Shape{shape_.window.down.dilation, shape_.window.across.dilation}});
    attributes.push_back({"group", shape_.groups});
    const onnx::Value weight = weight_.ExportOnnx(context);
    return context.writer().Op(
        "Conv",
        onnx::WithOptionalBias({context.input(0), weight}, context.parameter(epilogue_.bias())),
        attributes);
  }

 private:
  void ChooseChannels(LayerSetup& setup, const ConvConfig& config) {
    const int64_t inputs = shape_.in_channels = ImageInput(setup).shape[0];
    RequireOption(!config.depthwise() || !config.has_groups(), "conv.groups",
                  "depthwise already makes a group of each channel; leave out groups");
    const int64_t groups = shape_.groups = config.depthwise() ? inputs : config.groups();
    CheckedOption("conv.groups", groups, groups > 0 && inputs % groups == 0,
                  fmt::format("a divisor of the input's {} channels", inputs));
    const int64_t size =
        config.depthwise() && !setup.config().has_size() ? inputs : setup.TakeSize();
    shape_.out_channels = CheckedOption("size", size, size % groups == 0,
                                        fmt::format("a multiple of the {} groups", groups));
  }

  op::ConvShape shape_;
  ProductWeight weight_;
  FusedEpilogue epilogue_;
};

REGISTER_LAYER(conv, ConvLayer,
               "Convolves images of shape [channels, height, width] into `size` channels.", R"(
layer { name: "x" type: "data" data { shape: [2, 4, 3] } }
layer { name: "h" type: "conv" input: "x" size: 4 activation: "tanh" conv { kernel: 3 padding: 1 } }
layer { name: "y" type: "conv" input: "h" size: 2 conv { kernel: [2, 1] stride: 2 groups: 2 } }
)");

}  // namespace
}  // namespace paddle_lite
