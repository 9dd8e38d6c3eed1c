#include "layers/dense/affine.h"
#include "layers/layer.h"

namespace paddle_lite {
namespace {

// g starts at |v|, so that the weight starts at v.
Initializer InitToNormOf(ParameterId v_id) {
  return [v_id](const InitContext& init) {
    const Matrix& v = init.earlier[static_cast<int>(v_id)];
    const OwnedMatrix ones = init.backend.NewMatrix(1, init.value.size());
    const OwnedMatrix scales = init.backend.NewMatrix(1, v.rows());
    init.backend.Run(op::Fill{1, ones.matrix});
    init.backend.Run(
        op::WeightNorm{v, ones.matrix, init.value.InRowsOf(init.value.size()), scales.matrix});
    init.backend.Wait();  // Before the two are freed.
  };
}

// The weight g v / |v| is never stored: the product is taken with v, and its columns are scaled.
class WeightNormLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    affine_.Setup(setup);
    const Shape& shape = affine_.weight_shape();
    const bool by_row = setup.config().weight_norm().scope() == WeightNormConfig::ROW;
    gains_ = by_row ? shape[0] : 1;
    v_ = setup.AddParameter({"weight_v", shape, affine_.initializer()});
    g_ = setup.AddParameter({"weight_g", by_row ? Shape{gains_, 1} : Shape{}, InitToNormOf(v_)});
    norms_ = setup.AddBuffer({.cols = gains_, .rows = 1});
    scales_ = setup.AddBuffer({.cols = shape[0], .rows = 1});
    dweight_ =
        setup.AddBuffer({.lifetime = Lifetime::kBackward, .cols = shape[1], .rows = shape[0]});
  }

  void Forward(const ForwardContext& context) const override {
    context.Run(op::WeightNorm{.v = context.parameter(v_),
                               .g = context.parameter(g_).InRowsOf(gains_),
                               .norms = context.buffer(norms_),
                               .scales = context.buffer(scales_)});
    affine_.Forward(context, context.parameter(v_), context.buffer(scales_));
  }

  void Backward(const BackwardContext& context) const override {
    const Destination dv = context.ClaimGradient(v_);
    // Working in dv itself keeps a second copy out of the cache, unless dv already holds something.
    const Matrix dweight = dv && dv.adds() ? context.buffer(dweight_) : Matrix(dv);
    affine_.Backward(context, context.parameter(v_), dweight, context.buffer(scales_));
    if (!dv) return;
    context.Run(op::WeightNormBackward{.v = context.parameter(v_),
                                       .g = context.parameter(g_).InRowsOf(gains_),
                                       .norms = context.buffer(norms_),
                                       .dweight = dweight,
                                       .dv = dv,
                                       .dg = context.ClaimGradient(g_).InRowsOf(gains_)});
  }

 private:
  Affine affine_;
  int64_t gains_ = 0;
  ParameterId v_{};
  ParameterId g_{};
  BufferId norms_{};
  BufferId scales_{};
  BufferId dweight_{};
};

REGISTER_LAYER(weight_norm, WeightNormLayer, "Fully connected, with the weight g v / |v|.", R"(
layer { name: "x" type: "data" data { shape: 5 } }
layer { name: "h" type: "weight_norm" input: "x" size: 4 activation: "tanh" }
layer { name: "y" type: "weight_norm" input: "h" size: 3 weight_norm { scope: TENSOR } }
)");

}  // namespace
}  // namespace paddle_lite
