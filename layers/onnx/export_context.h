#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "layers/onnx/graph_writer.h"
#include "layers/onnx/steps.h"
#include "layers/setup.h"

namespace paddle_lite::onnx {

// What the model's exporter fills in for one layer. Layers see it only through ExportContext.
struct ExportBindings {
  struct Input {
    ArgumentType type;
    Value value;
    const Steps* steps = nullptr;  // Null unless it is a sequence.
  };

  std::string layer_name;
  ArgumentType output_type;
  std::vector<Input> inputs;
  bool generates = false;
  std::function<Value(ParameterId)> parameter;
  std::function<std::vector<float>(ParameterId)> parameter_values;
};

// What Layer::ExportOnnx works with. Each input and the output have the shape
// [samples or steps, ...the shape of one sample or step], in PyTorch's order (NCHW for images).
class ExportContext {
 public:
  ExportContext(GraphWriter& writer, const ExportBindings& bindings)
      : writer_(writer), bindings_(bindings) {}

  GraphWriter& writer() const { return writer_; }
  const std::string& layer_name() const { return bindings_.layer_name; }
  // Whether the model has a `generation` block. Recurrent state is then an input and an output.
  bool generates() const { return bindings_.generates; }

  const ArgumentType& input_type(int index) const { return bindings_.inputs.at(index).type; }
  const Value& input(int index) const { return bindings_.inputs.at(index).value; }

  std::vector<Value> inputs() const {
    std::vector<Value> values(bindings_.inputs.size());
    std::ranges::transform(bindings_.inputs, values.begin(), &ExportBindings::Input::value);
    return values;
  }

  // The input as [samples or steps, width].
  Value FlatInput(int index) const {
    const ArgumentType& type = input_type(index);
    return type.shape.size() == 1 ? input(index)
                                  : writer_.Reshape(input(index), {-1, type.width()});
  }

  // The lengths of an input that is a sequence.
  const Steps& steps(int index) const {
    const Steps* found = bindings_.inputs.at(index).steps;
    Require(found != nullptr, "ExportOnnx asks for the steps of input {}, which is not a sequence",
            index);
    return *found;
  }

  // Reshapes `x` to the shape of the layer's output.
  Value ReshapeToOutput(const Value& x) const {
    Shape shape = bindings_.output_type.shape;
    shape.insert(shape.begin(), -1);
    return writer_.Reshape(x, shape);
  }

  // A constant of the parameter's declared shape, stored once however many layers share it. It is
  // empty for an absent id, which is how ONNX leaves out an optional input.
  Value parameter(ParameterId id) const {
    return id == ParameterId::kAbsent ? Value() : bindings_.parameter(id);
  }
  // The parameter's numbers, for a layer that has to rearrange them for ONNX.
  std::vector<float> ParameterValues(ParameterId id) const {
    return bindings_.parameter_values(id);
  }

 private:
  GraphWriter& writer_;
  const ExportBindings& bindings_;
};

}  // namespace paddle_lite::onnx
