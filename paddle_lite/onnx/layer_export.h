// All that the exporter of a layer type includes.
#pragma once

#include <map>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/onnx/steps.h"

namespace paddle_lite::onnx {

// What has been written so far.
struct ModelExport {
  Network network;
  GraphWriter writer;
  std::map<int, Value> values;      // By node: [samples or steps, ...the node's shape].
  std::map<int, Value> parameters;  // Each once, however many layers share it.
  std::map<int, Steps> steps;       // By data layer.
};

// One layer's view of that.
class LayerExport {
 public:
  LayerExport(ModelExport& model, const Node& node) : model_(model), node_(node) {}

  GraphWriter& writer() const { return model_.writer; }
  const Node& node() const { return node_; }
  const LayerConfig& config() const { return *node_.config; }
  // Whether the model writes text, and so carries its recurrent state from call to call.
  bool generates() const { return model_.network.graph.generation().has_value(); }

  const ArgumentType& input_type(int index = 0) const { return InputNode(index).type(); }
  const Value& input(int index = 0) const { return model_.values.at(node_.inputs.at(index)); }
  std::vector<Value> inputs() const;
  // [samples or steps, width]
  Value FlatInput(int index = 0) const;
  // Of the first input.
  const Steps& steps() const { return model_.steps.at(InputNode(0).steps_from); }
  // Gives `x` the shape of the layer's output.
  Value AsOutput(const Value& x) const;

  // By their names in the layer, such as "bias". For one that it lacks, each result is empty.
  Value Parameter(std::string_view name) const;
  std::vector<float> ValuesOf(std::string_view name) const;
  // `weight`; or g v / |v|, if it has `weight_g` and `weight_v`.
  Value Weight() const;

 private:
  const Node& InputNode(int index) const {
    return model_.network.graph.node(node_.inputs.at(index));
  }
  std::optional<int> FindParameter(std::string_view name) const;

  ModelExport& model_;
  const Node& node_;
};

// x weight^T + bias, for x of two axes. The bias may be empty.
Value Project(GraphWriter& writer, const Value& x, const Value& weight, const Value& bias);
Value Activate(GraphWriter& writer, Activation activation, const Value& x);

enum class Reduction : uint8_t { kSum, kMean, kMax };
// From [samples, count, width] to [samples, width], over those that `counted` [samples, count]
// says. None gives zeros.
Value Reduce(GraphWriter& writer, Reduction reduction, const Value& x, const Value& counted);

// It returns the layer's output, without its `activation`.
using Exporter = Value (*)(const LayerExport&);
using Exporters = std::map<std::string, Exporter>;  // By layer type.

Exporters BasicExporters();
Exporters ImageExporters();
Exporters NormExporters();
Exporters SequenceExporters();

}  // namespace paddle_lite::onnx
