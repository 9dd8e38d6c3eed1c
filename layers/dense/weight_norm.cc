#include "layers/dense/affine.h"
#include "layers/dense/normed_weight.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

class WeightNormLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    affine_.Setup(setup);
    weight_.Setup(setup, affine_.weight_shape(), affine_.initializer(),
                  setup.config().weight_norm());
  }

  void Forward(const ForwardContext& context) const override {
    weight_.Forward(context);
    affine_.Forward(context, weight_.v(context), weight_.scales(context));
  }

  void Backward(const BackwardContext& context) const override {
    weight_.Backward(context, [&](const Matrix& dweight) {
      affine_.Backward(context, weight_.v(context), dweight, weight_.scales(context));
    });
  }

 private:
  Affine affine_;
  NormedWeight weight_;
};

REGISTER_LAYER(weight_norm, WeightNormLayer, "Fully connected, with the weight g v / |v|.", R"(
layer { name: "x" type: "data" data { shape: 5 } }
layer { name: "h" type: "weight_norm" input: "x" size: 4 activation: "tanh" }
layer { name: "y" type: "weight_norm" input: "h" size: 3 weight_norm { scope: TENSOR } }
)");

}  // namespace
}  // namespace paddle_lite
