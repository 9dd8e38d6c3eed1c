#include "layers/dense/normed_weight.h"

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

}  // namespace

void NormedWeight::Setup(LayerSetup& setup, const Shape& shape, const Initializer& initializer,
                         const WeightNormConfig& config) {
  const int64_t outputs = shape.at(0);
  Shape gain_shape;
  if (config.scope() == WeightNormConfig::ROW) {
    gain_shape.assign(shape.size(), 1);
    gain_shape[0] = outputs;
  }
  gains_ = ElementCount(gain_shape);
  v_ = setup.AddParameter({"weight_v", shape, initializer});
  g_ = setup.AddParameter({"weight_g", gain_shape, InitToNormOf(v_)});
  norms_ = setup.AddBuffer({.cols = gains_, .rows = 1});
  scales_ = setup.AddBuffer({.cols = outputs, .rows = 1});
  dweight_ = setup.AddBuffer(
      {.lifetime = Lifetime::kBackward, .cols = ElementCount(shape) / outputs, .rows = outputs});
}

void NormedWeight::Forward(const ForwardContext& context) const {
  context.Run(op::WeightNorm{.v = context.parameter(v_),
                             .g = context.parameter(g_).InRowsOf(gains_),
                             .norms = context.buffer(norms_),
                             .scales = context.buffer(scales_)});
}

}  // namespace paddle_lite
