#include "paddle_lite/onnx/layer_export.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace paddle_lite::onnx {

std::vector<Value> LayerExport::inputs() const {
  std::vector<Value> values(node_.inputs.size());
  for (int i = 0; i < std::ssize(values); ++i) values[i] = input(i);
  return values;
}

Value LayerExport::FlatInput(int index) const {
  const ArgumentType& type = input_type(index);
  return type.shape.size() == 1 ? input(index) : writer().Reshape(input(index), {-1, type.width()});
}

Value LayerExport::AsOutput(const Value& x) const {
  Shape shape = node_.type().shape;
  shape.insert(shape.begin(), -1);
  return writer().Reshape(x, shape);
}

std::optional<int> LayerExport::FindParameter(std::string_view name) const {
  const auto& declared = node_.spec.parameters;
  const auto found = std::ranges::find(declared, name, &paddle_lite::Parameter::name);
  if (found == declared.end()) return std::nullopt;
  return node_.parameters[found - declared.begin()];
}

std::vector<float> LayerExport::ValuesOf(std::string_view name) const {
  std::vector<float> values;
  if (const std::optional<int> parameter = FindParameter(name)) {
    values.reserve(model_.network.weights[*parameter].size());
    DownloadInPieces(model_.network.weights[*parameter], model_.network.backend,
                     [&](int64_t, std::span<const float> piece) {
                       values.insert(values.end(), piece.begin(), piece.end());
                     });
  }
  return values;
}

Value LayerExport::Parameter(std::string_view name) const {
  const std::optional<int> parameter = FindParameter(name);
  if (!parameter) return "";
  Value& value = model_.parameters[*parameter];
  const Shape& shape = model_.network.graph.parameters()[*parameter].declared->shape;
  if (value.empty()) value = writer().Floats(shape, ValuesOf(name));
  return value;
}

Value LayerExport::Weight() const {
  const std::optional<int> v = FindParameter("weight_v");
  if (!v) return Parameter("weight");
  std::vector<float> weight = ValuesOf("weight_v");
  const std::vector<float> gains = ValuesOf("weight_g");
  const size_t width = weight.size() / gains.size();
  for (size_t i = 0; i < gains.size(); ++i) {
    const std::span<float> part = std::span(weight).subspan(i * width, width);
    double squares = 0;
    for (const double value : part) squares += value * value;
    const double scale = squares == 0 ? 0 : gains[i] / std::sqrt(squares);
    for (float& value : part) value = static_cast<float>(value * scale);
  }
  return writer().Floats(model_.network.graph.parameters()[*v].declared->shape, weight);
}

Value Project(GraphWriter& writer, const Value& x, const Value& weight, const Value& bias) {
  std::vector<Value> inputs = {x, weight};
  if (!bias.empty()) inputs.push_back(bias);
  return writer.Op("Gemm", inputs, {{"transB", 1}});
}

Value Activate(GraphWriter& writer, Activation activation, const Value& x) {
  GraphWriter& w = writer;
  switch (activation) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      return w.Op("Relu", {x});
    case Activation::kSigmoid:
      return w.Op("Sigmoid", {x});
    case Activation::kTanh:
      return w.Op("Tanh", {x});
    case Activation::kGelu: {
      const Value erf = w.Op("Erf", {w.Op("Div", {x, w.Float(std::numbers::sqrt2_v<float>)})});
      return w.Op("Mul", {w.Op("Mul", {x, w.Op("Add", {erf, w.Float(1)})}), w.Float(0.5)});
    }
    case Activation::kSilu:
      return w.Op("Mul", {x, w.Op("Sigmoid", {x})});
  }
  return x;
}

Value Reduce(GraphWriter& writer, Reduction reduction, const Value& x, const Value& counted) {
  GraphWriter& w = writer;
  const Value kept = w.Op("Where", {w.Op("Unsqueeze", {counted, w.Ints({2})}), x,
                                    w.Float(reduction == Reduction::kMax ? -INFINITY : 0)});
  const auto sum = [&] { return w.Op("ReduceSum", {kept, w.Ints({1})}, {{"keepdims", 0}}); };
  if (reduction == Reduction::kSum) return sum();
  const Value count = w.Op("ReduceSum", {w.Cast(counted, Type::kFloat), w.Ints({1})});
  if (reduction == Reduction::kMean) return w.Op("Div", {sum(), w.Op("Max", {count, w.Float(1)})});
  const Value largest = w.Op("ReduceMax", {kept}, {{"axes", Shape{1}}, {"keepdims", 0}});
  return w.Op("Where", {w.Op("Greater", {count, w.Float(0)}), largest, w.Float(0)});
}

}  // namespace paddle_lite::onnx
