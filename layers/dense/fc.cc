#include "layers/dense/affine.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

class FcLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    affine_.Setup(setup);
    weight_ = setup.AddParameter({"weight", affine_.weight_shape(), affine_.initializer()});
  }

  void Forward(const ForwardContext& context) const override {
    affine_.Forward(context, context.parameter(weight_));
  }

  void Backward(const BackwardContext& context) const override {
    affine_.Backward(context, context.parameter(weight_), context.ClaimGradient(weight_));
  }

 private:
  Affine affine_;
  ParameterId weight_{};
};

REGISTER_LAYER(fc, FcLayer,
               "Fully connected: x weight^T + bias, on each sample or step, flattened.", R"(
layer { name: "x" type: "data" data { shape: [2, 3] } }
layer { name: "y" type: "fc" input: "x" size: 4 activation: "gelu" }
)");

}  // namespace
}  // namespace paddle_lite
