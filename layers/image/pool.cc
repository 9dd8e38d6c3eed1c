// pool: the maximum or the average of each window, like nn.MaxPool2d or nn.AvgPool2d. It computes
// in NHWC layout.
//
// x: [channels, height, width].  y: [channels, output height, output width], where
// output = (input + 2 * padding - kernel) / stride + 1. With `global`, y is [channels, 1, 1].

#include "layers/image/window_options.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

WindowOptions ReadPoolWindow(const PoolConfig& config, const Shape& image) {
  if (config.global()) {
    RequireOption(config.kernel().empty() && config.stride().empty() && config.padding().empty(),
                  "pool.global", "a global pool takes no kernel, stride or padding");
    return {.kernel = {image[1], image[2]}, .stride = {1, 1}, .padding = {0, 0}};
  }
  RequireOption(!config.kernel().empty(), "pool",
                "expected a window, such as `pool {{ kernel: 2 }}` or `pool {{ global: true }}`");
  const Sides kernel = ReadSides("pool.kernel", config.kernel(), 1, {});
  const Sides padding = ReadSides("pool.padding", config.padding(), 0, {0, 0});
  for (const int side : {0, 1}) {
    CheckedOption("pool.padding", padding[side], 2 * padding[side] <= kernel[side],
                  fmt::format("at most half of the kernel's {}", kernel[side]));
  }
  return {kernel, ReadSides("pool.stride", config.stride(), 1, kernel), padding};
}

class PoolLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    const PoolConfig& config = setup.config().pool();
    const Shape& image = ImageInput(setup).shape;
    const bool takes_max = config.kind() == PoolConfig::MAX;
    shape_ = {SlideOverInput(setup, ReadPoolWindow(config, image), image[0]), image[0],
              takes_max ? op::PoolKind::kMax : op::PoolKind::kAverage};
    RequireOption(shape_.window.taps() <= op::kMostPooledTaps, "pool",
                  "a window may have at most {} pixels, got {}", op::kMostPooledTaps,
                  shape_.window.taps());
    is_global_ = config.global();
    if (takes_max) argmax_ = setup.AddBuffer({Lifetime::kForBackward, setup.spec().output.width()});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Pool{shape_, context.input(0), context.output(), context.buffer(argmax_)});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::PoolBackward{shape_, context.buffer(argmax_), context.output_gradient(),
                                 context.ClaimInputGradient(0)});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    const bool takes_max = shape_.kind == op::PoolKind::kMax;
    const std::string type = takes_max ? "MaxPool" : "AveragePool";
    if (is_global_) return context.writer().Op("Global" + type, {context.input(0)});
    std::vector<onnx::Attribute> attributes = WindowAttributes(shape_.window);
    if (!takes_max) attributes.push_back({"count_include_pad", 1});
    return context.writer().Op(type, {context.input(0)}, attributes);
  }

 private:
  op::PoolShape shape_;
  BufferId argmax_ = BufferId::kAbsent;
  bool is_global_ = false;
};

REGISTER_LAYER(pool, PoolLayer,
               "The maximum or the average of each window of an image, channel by channel.", R"(
layer { name: "x" type: "data" data { shape: [2, 4, 5] } }
layer { name: "h" type: "pool" input: "x" pool { kind: MAX kernel: 2 } }
layer { name: "y" type: "pool" input: "h" pool { kind: AVERAGE global: true } }
)");

}  // namespace
}  // namespace paddle_lite
