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
                "expected `pool {{ kernel: 2 }}` or the like, or `pool {{ global: true }}`");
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
    if (takes_max)
      winners_ = setup.AddBuffer({Lifetime::kForBackward, setup.spec().output.width()});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::Pool{shape_, context.input(0), context.output(), context.buffer(winners_)});
  }

  void Backward(const BackwardContext& context) const override {
    context.Run(op::PoolBackward{shape_, context.buffer(winners_), context.output_gradient(),
                                 context.ClaimInputGradient(0)});
  }

 private:
  op::PoolShape shape_;
  BufferId winners_ = BufferId::kAbsent;
};

REGISTER_LAYER(pool, PoolLayer,
               "The maximum or the average of each window of an image, channel by channel.", R"(
layer { name: "x" type: "data" data { shape: [2, 4, 5] } }
layer { name: "h" type: "pool" input: "x" pool { kind: MAX kernel: 2 } }
layer { name: "y" type: "pool" input: "h" pool { kind: AVERAGE global: true } }
)");

}  // namespace
}  // namespace paddle_lite
