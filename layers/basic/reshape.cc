// reshape: y is a view of x with another shape. x is floats or ids, and the batch axis is
// unchanged.

#include <algorithm>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class ReshapeLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const auto& sizes = setup.config().reshape().shape();
    RequireOption(!sizes.empty(), "reshape",
                  "expected a shape, such as `reshape {{ shape: [2, -1] }}`");
    const Shape wanted(sizes.begin(), sizes.end());
    const int64_t width = setup.Input(0).width();

    ArgumentType output = setup.Input(0);
    output.shape = wanted;
    const auto inferred = std::ranges::find(output.shape, -1);
    if (inferred != output.shape.end()) *inferred = 1;
    for (const int64_t size : output.shape) {
      CheckedOption("reshape.shape", size, size > 0, "above 0, or -1 for one axis");
    }
    if (inferred != output.shape.end()) *inferred = width / output.width();
    RequireOption(output.width() == width, "reshape.shape", "shape {} cannot hold {} values ({})",
                  ToString(wanted), width, setup.DescribeInput(0));
    setup.SetOutput(output);
  }

  bool PassesThrough(bool /*training*/) const override { return true; }
  void Forward(const ForwardContext& /*context*/) const override {}
};

REGISTER_LAYER(reshape, ReshapeLayer, "Gives each sample or step another shape, without a copy.",
               R"(
layer { name: "x" type: "data" data { shape: 6 } }
layer { name: "y" type: "reshape" input: "x" reshape { shape: [2, -1] } }
)");

}  // namespace
}  // namespace paddle_lite
