#include "layers/dense/weight.h"

#include <cmath>
#include <span>
#include <vector>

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
    init.backend.Wait();  // The operation must finish before `ones` and `scales` are freed.
  };
}

}  // namespace

void ProductWeight::Setup(LayerSetup& setup, const Shape& shape, const Initializer& initializer,
                          const WeightNormConfig* norm) {
  values_ = setup.AddParameter({norm == nullptr ? "weight" : "weight_v", shape, initializer});
  setup.parameter(values_).use = WeightUse::kQuantizable;
  if (norm == nullptr) return;
  shape_ = shape;
  const int64_t outputs = shape.at(0);
  Shape gain_shape;
  if (norm->scope() == WeightNormConfig::ROW) {
    gain_shape.assign(shape.size(), 1);
    gain_shape[0] = outputs;
  }
  gain_count_ = ElementCount(gain_shape);
  g_ = setup.AddParameter({"weight_g", gain_shape, InitToNormOf(values_)});
  norms_ = setup.AddBuffer({.cols = gain_count_, .rows = 1});
  scales_ = setup.AddBuffer({.cols = outputs, .rows = 1});
  dweight_ = setup.AddBuffer(
      {.lifetime = Lifetime::kBackward, .cols = ElementCount(shape) / outputs, .rows = outputs});
}

void ProductWeight::Forward(const ForwardContext& context) const {
  if (!is_normalized()) return;
  context.Run(op::WeightNorm{.v = context.parameter(values_),
                             .g = context.parameter(g_).InRowsOf(gain_count_),
                             .norms = context.buffer(norms_),
                             .scales = context.buffer(scales_)});
}

onnx::Value ProductWeight::ExportOnnx(const onnx::ExportContext& context) const {
  if (!is_normalized()) return context.parameter(values_);
  std::vector<float> weight = context.ParameterValues(values_);
  const std::vector<float> gains = context.ParameterValues(g_);
  const size_t width = weight.size() / gains.size();
  for (size_t i = 0; i < gains.size(); ++i) {
    const std::span<float> part = std::span(weight).subspan(i * width, width);
    double squares = 0;
    for (const double value : part) squares += value * value;
    const double scale = squares == 0 ? 0 : gains[i] / std::sqrt(squares);
    for (float& value : part) value = static_cast<float>(value * scale);
  }
  return context.writer().Floats(shape_, weight);
}

}  // namespace paddle_lite
