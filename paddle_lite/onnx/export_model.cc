#include "paddle_lite/onnx/export_model.h"

#include <algorithm>
#include <map>
#include <set>

#include "layers/layer.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/tasks/answers/output_decoder.h"

namespace paddle_lite::onnx {
namespace {

// An output of sampled ids is replaced by the probabilities that they are sampled from. A model
// with a `generation` block always outputs those.
OutputDecoders ChooseExported(const ModelState& model, const std::vector<std::string>& layers) {
  const Graph& graph = model.graph;
  OutputDecoders decoders = ChooseDecoders(model, layers, {});
  if (!layers.empty()) return decoders;
  std::vector<int> draws;
  std::erase_if(decoders, [&](const auto& decoder) {
    if (decoder->node().traits.samples_ids) draws.push_back(decoder->index());
    return decoder->node().traits.samples_ids;
  });
  if (graph.generation()) draws.push_back(graph.generation()->from);
  for (const int draw : draws) {
    const int probabilities = graph.node(draw).inputs[0];
    if (std::ranges::count(decoders, probabilities, &OutputDecoder::index) == 0)
      decoders.push_back(std::make_unique<OutputDecoder>(graph, probabilities, ""));
  }
  return decoders;
}

void RequireWeightsFitInFile(const Graph& graph, const Plan& plan) {
  constexpr int64_t kMaxBytes = 2'100'000'000;  // Protobuf's 2 GiB, less room for the graph.
  std::set<int> parameters;
  for (const int node : plan.forward)
    parameters.insert(graph.node(node).parameters.begin(), graph.node(node).parameters.end());
  int64_t bytes = 0;
  for (const int parameter : parameters)
    bytes += ElementCount(graph.parameters()[parameter].declared->shape) * int64_t{sizeof(float)};
  Require(bytes <= kMaxBytes, "an ONNX file may have at most {} bytes of weights, got {}",
          kMaxBytes, bytes);
}

Type TypeOf(const Node& node) { return node.type().ids ? Type::kInt64 : Type::kFloat; }

std::vector<Axis> AxesOf(const Graph& graph, const Node& node) {
  std::vector<Axis> axes = {node.type().sequence ? graph.node(node.steps_from).name() + "_steps"
                                                 : "samples"};
  axes.insert(axes.end(), node.type().shape.begin(), node.type().shape.end());
  return axes;
}

// Writes a network's nodes in order, and remembers their ONNX values.
class NodeExporter {
 public:
  NodeExporter(const Network& network, GraphWriter& writer) : network_(network), writer_(writer) {}

  const Value& ValueOf(int node) const { return values_.at(node); }

  void Export(int index) {
    const Node& node = network_.graph.node(index);
    writer_.set_scope(node.name());
    values_[index] = AtPlace(
        node.place, [&] { return node.is_data() ? DeclareInput(node) : ExportLayer(node); });
    if (node.steps_from == index) steps_.try_emplace(index, writer_, LengthsOf(node));
  }

 private:
  Value DeclareInput(const Node& node) {
    return writer_.Input(node.name(), TypeOf(node), AxesOf(network_.graph, node));
  }

  Value LengthsOf(const Node& node) {
    if (node.is_data()) return writer_.Input(node.name() + ".lengths", Type::kInt64, {"samples"});
    const Value samples = writer_.Op("Shape", {values_.at(node.inputs.at(0))}, {{"end", 1}});
    return writer_.Op("Expand", {writer_.Int(node.spec.fixed_length), samples});
  }

  Value ExportLayer(const Node& node) {
    Require(!node.is_loss(), "a loss is only for training, and cannot be exported");
    const ExportBindings bindings = Bind(node);
    const ExportContext context(writer_, bindings);
    if (node.layer->PassesThrough(/*training=*/false)) {
      const Value& x = context.input(0);
      return context.input_type(0) == node.type() ? x : context.ReshapeToOutput(x);
    }
    Value y = node.layer->ExportOnnx(context);
    // An activation that the layer did not take is the graph's next node.
    if (!node.spec.options.contains("activation") || !node.config->has_activation()) return y;
    return Activate(writer_, ParseActivation(node.config->activation()), y);
  }

  ExportBindings Bind(const Node& node) {
    const auto index_of = [&node](ParameterId id) {
      return node.parameters.at(static_cast<int>(id));
    };
    ExportBindings bindings{
        .layer_name = node.name(),
        .output_type = node.type(),
        .generates = network_.graph.generation().has_value(),
        .parameter = [this, index_of](ParameterId id) { return ConstantFor(index_of(id)); },
        .parameter_values = [this, index_of](ParameterId id) { return Download(index_of(id)); }};
    for (const int input : node.inputs) {
      const Node& source = network_.graph.node(input);
      bindings.inputs.push_back({source.type(), values_.at(input),
                                 source.type().sequence ? &steps_.at(source.steps_from) : nullptr});
    }
    return bindings;
  }

  Value ConstantFor(int parameter) {
    Value& constant = constants_[parameter];
    if (constant.empty()) {
      constant = writer_.Floats(network_.graph.parameters()[parameter].declared->shape,
                                Download(parameter));
    }
    return constant;
  }

  std::vector<float> Download(int parameter) const {
    return DownloadAsFloats(network_.weights[parameter], network_.backend);
  }

  Network network_;
  GraphWriter& writer_;
  std::map<int, Value> values_;     // By node.
  std::map<int, Value> constants_;  // By parameter, so that a shared one is stored once.
  std::map<int, Steps> steps_;      // By the node that starts a sequence.
};

}  // namespace

void WriteModel(const SharedModel& model, const std::vector<std::string>& layers,
                const std::filesystem::path& path) {
  const Graph& graph = model->graph;
  const OutputDecoders decoders = ChooseExported(*model, layers);
  const Plan plan(graph, GoalOf(decoders));
  RequireWeightsFitInFile(graph, plan);
  GraphWriter writer;
  const ExecutionContext context(model, /*threads=*/1);
  NodeExporter exporter(context.network(), writer);
  for (int index = 0; index < std::ssize(graph.nodes()); ++index) {
    if (plan.nodes[index].needed) exporter.Export(index);
  }
  for (const auto& decoder : decoders) {
    const Node& node = decoder->node();
    writer.Output(node.name(), decoder->ExportOnnx(writer, exporter.ValueOf(decoder->index())),
                  decoder->gives_doubles() ? Type::kDouble : TypeOf(node), AxesOf(graph, node));
  }
  WriteAtomically(path, writer.Serialize());
}

}  // namespace paddle_lite::onnx
