#include "layers/onnx/export_context.h"

#include <algorithm>

namespace paddle_lite::onnx {

std::vector<Value> ExportContext::inputs() const {
  std::vector<Value> values(bindings_.inputs.size());
  std::ranges::transform(bindings_.inputs, values.begin(), &ExportBindings::Input::value);
  return values;
}

Value ExportContext::FlatInput(int index) const {
  const ArgumentType& type = input_type(index);
  return type.shape.size() == 1 ? input(index) : writer_.Reshape(input(index), {-1, type.width()});
}

const Steps& ExportContext::steps(int index) const {
  const Steps* found = bindings_.inputs.at(index).steps;
  Require(found != nullptr, "ExportOnnx asks for the steps of input {}, which is not a sequence",
          index);
  return *found;
}

Value ExportContext::ReshapeToOutput(const Value& x) const {
  Shape shape = bindings_.output_type.shape;
  shape.insert(shape.begin(), -1);
  return writer_.Reshape(x, shape);
}

}  // namespace paddle_lite::onnx
