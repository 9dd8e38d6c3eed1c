// The layers that normalise or compare vectors.

#include <cfloat>

#include "paddle_lite/onnx/layer_export.h"

namespace paddle_lite::onnx {
namespace {

Value DivideByNorm(GraphWriter& w, const Value& x, int64_t axis, float epsilon) {
  const Value squares = w.Op("ReduceSumSquare", {x}, {{"axes", Shape{axis}}});
  const Value bounded = w.Op("Max", {squares, w.Float(std::max(epsilon, FLT_MIN))});
  return w.Op("Div", {x, w.Op("Sqrt", {bounded})});
}

Value DotOfRows(GraphWriter& w, const Value& a, const Value& b) {
  return w.Op("ReduceSum", {w.Op("Mul", {a, b}), w.Ints({1})});
}

Value InRowsOfLastAxis(const LayerExport& layer) {
  return layer.writer().Reshape(layer.input(), {-1, layer.input_type().last_axis()});
}

// Dividing by the largest value first keeps the squares in range, and their sum 0 or at least 1.
Value ExportRowL2Norm(const LayerExport& layer) {
  GraphWriter& w = layer.writer();
  const Value x = layer.FlatInput();
  const Value largest = w.Op("ReduceMax", {w.Op("Abs", {x})}, {{"axes", Shape{1}}});
  const Value scaled = w.Op("Div", {x, w.Op("Max", {largest, w.Float(FLT_MIN)})});
  return layer.AsOutput(DivideByNorm(w, scaled, 1, 0));
}

Value ExportL2Normalize(const LayerExport& layer) {
  const L2NormalizeConfig& config = layer.config().l2_normalize();
  const int64_t rank = 1 + std::ssize(layer.input_type().shape);
  return DivideByNorm(layer.writer(), layer.input(), (config.axis() + rank) % rank,
                      config.epsilon());
}

Value ExportDot(const LayerExport& layer) {
  return DotOfRows(layer.writer(), layer.FlatInput(0), layer.FlatInput(1));
}

Value ExportCosine(const LayerExport& layer) {
  constexpr float kLeastSquaredNorm = 1e-16F;
  const auto unit = [&](int input) {
    return DivideByNorm(layer.writer(), layer.FlatInput(input), 1, kLeastSquaredNorm);
  };
  const Value first = unit(0);
  return DotOfRows(layer.writer(), first, unit(1));
}

Value ExportSoftmax(const LayerExport& layer) {
  return layer.AsOutput(layer.writer().Op("Softmax", {InRowsOfLastAxis(layer)}));
}

Value ExportLayerNorm(const LayerExport& layer) {
  std::vector<Value> inputs = {InRowsOfLastAxis(layer), layer.Parameter("weight")};
  if (layer.config().bias()) inputs.push_back(layer.Parameter("bias"));
  return layer.AsOutput(layer.writer().Op("LayerNormalization", inputs,
                                          {{"epsilon", layer.config().layer_norm().epsilon()}}));
}

Value ExportRmsNorm(const LayerExport& layer) {
  GraphWriter& w = layer.writer();
  const Value x = InRowsOfLastAxis(layer);
  const Value mean = w.Op("ReduceMean", {w.Op("Mul", {x, x})}, {{"axes", Shape{1}}});
  const Value root =
      w.Op("Sqrt", {w.Op("Add", {mean, w.Float(layer.config().rms_norm().epsilon())})});
  return layer.AsOutput(w.Op("Mul", {w.Op("Div", {x, root}), layer.Parameter("weight")}));
}

Value ExportBatchNorm(const LayerExport& layer) {
  GraphWriter& w = layer.writer();
  const Shape& shape = layer.input_type().shape;
  const int64_t channels = shape.empty() ? 1 : shape[0];
  const Value bias = layer.config().bias() ? layer.Parameter("bias")
                                           : w.Floats({channels}, std::vector<float>(channels, 0));
  Value y = w.Op("BatchNormalization",
                 {shape.empty() ? layer.FlatInput() : layer.input(), layer.Parameter("weight"),
                  bias, layer.Parameter("running_mean"), layer.Parameter("running_var")},
                 {{"epsilon", layer.config().batch_norm().epsilon()}});
  return shape.empty() ? layer.AsOutput(y) : y;
}

}  // namespace

Exporters NormExporters() {
  return {{"row_l2_norm", ExportRowL2Norm},
          {"l2_normalize", ExportL2Normalize},
          {"dot", ExportDot},
          {"cosine", ExportCosine},
          {"softmax", ExportSoftmax},
          {"layer_norm", ExportLayerNorm},
          {"rms_norm", ExportRmsNorm},
          {"batch_norm", ExportBatchNorm}};
}

}  // namespace paddle_lite::onnx
