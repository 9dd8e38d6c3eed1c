// Model::ExportOnnx.

#include <algorithm>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/onnx/layer_export.h"
#include "paddle_lite/prediction/output_field.h"

namespace paddle_lite::onnx {
namespace {

Exporter FindExporter(const Node& node) {
  const std::string& type = node.config->type();
  for (const Exporters& family :
       {BasicExporters(), ImageExporters(), NormExporters(), SequenceExporters()}) {
    if (family.contains(type)) return family.at(type);
  }
  Require(!node.is_loss(), "{}: a loss is only for training, and is not exported", node.place);
  Require(!node.traits.samples_ids,
          "{}: ONNX cannot make our random draws; export the layers up to its input (--layers)",
          node.place);
  Fail("{}: ONNX export does not know this type; export the layers before it (--layers)",
       node.place);
}

// Where an output is a draw, its probabilities take its place. A generator always gives those.
std::vector<OutputField> ChooseExported(const Graph& graph,
                                        const std::vector<std::string>& layers) {
  std::vector<OutputField> fields = ChooseOutputs(graph, layers, /*k=*/1);
  if (!layers.empty()) return fields;
  std::vector<int> draws;
  std::erase_if(fields, [&](const OutputField& field) {
    if (field.node->traits.samples_ids) draws.push_back(field.index);
    return field.node->traits.samples_ids;
  });
  if (graph.generation()) draws.push_back(graph.generation()->from);
  for (const int draw : draws) {
    const int weights = graph.node(draw).inputs[0];
    if (std::ranges::count(fields, weights, &OutputField::index) == 0)
      fields.push_back({weights, &graph.node(weights)});
  }
  return fields;
}

void RequireOneFileHoldsIt(const Graph& graph, const Plan& plan) {
  constexpr int64_t kMostBytes = 2'100'000'000;  // Protobuf's 2 GiB, less room for the graph.
  std::set<int> parameters;
  for (const int node : plan.forward)
    parameters.insert(graph.node(node).parameters.begin(), graph.node(node).parameters.end());
  int64_t bytes = 0;
  for (const int parameter : parameters)
    bytes += ElementCount(graph.parameters()[parameter].declared->shape) * int64_t{sizeof(float)};
  Require(bytes <= kMostBytes, "an ONNX file may have at most {} bytes of weights, got {}",
          kMostBytes, bytes);
}

Type TypeOf(const Node& node) { return node.type().ids ? Type::kInt64 : Type::kFloat; }

std::vector<Axis> AxesOf(const Graph& graph, const Node& node) {
  std::vector<Axis> axes = {node.type().sequence ? graph.node(node.steps_from).name() + "_steps"
                                                 : "samples"};
  axes.insert(axes.end(), node.type().shape.begin(), node.type().shape.end());
  return axes;
}

Value ExportNode(ModelExport& model, int index) {
  const Graph& graph = model.network.graph;
  const Node& node = graph.node(index);
  GraphWriter& w = model.writer;
  w.set_scope(node.name());
  if (node.is_data()) {
    Value values = w.Input(node.name(), TypeOf(node), AxesOf(graph, node));
    if (node.type().sequence)
      model.steps.try_emplace(index, w,
                              w.Input(node.name() + ".lengths", Type::kInt64, {"samples"}));
    return values;
  }
  const LayerExport layer(model, node);
  if (node.layer->PassesThrough(/*training=*/false))
    return layer.input_type() == node.type() ? layer.input() : layer.AsOutput(layer.input());
  // A layer's second node is its activation.
  const bool is_activation = index > 0 && graph.node(index - 1).config == node.config;
  Value y = is_activation ? layer.input() : FindExporter(node)(layer);
  const bool activates = is_activation || node.spec.options.contains("activation");
  if (!activates || !node.config->has_activation()) return y;
  return Activate(w, ParseActivation(node.config->activation()), y);
}

// As OutputField::RestoreUnits does.
Value InTargetsUnits(GraphWriter& w, const OutputField& field, const Value& y) {
  if (field.target == nullptr || field.label_count > 0) return y;
  if (field.link == OutputField::Link::kSigmoid) return w.Op("Sigmoid", {y});
  const ArgumentType& type = field.node->type();
  std::vector<float> scales;
  std::vector<float> shifts;
  for (int64_t i = 0; i < type.width(); ++i) {
    shifts.push_back(static_cast<float>(field.target->Restore(0, i)));
    scales.push_back(static_cast<float>(field.target->Restore(1, i) - field.target->Restore(0, i)));
  }
  return w.Op("Add",
              {w.Op("Mul", {y, w.Floats(type.shape, scales)}), w.Floats(type.shape, shifts)});
}

void WriteModel(const Network& network, const std::vector<std::string>& layers,
                const std::filesystem::path& path) {
  const Graph& graph = network.graph;
  const std::vector<OutputField> fields = ChooseExported(graph, layers);
  const Plan plan(graph, TaskOf(fields));
  RequireOneFileHoldsIt(graph, plan);
  ModelExport model{network};
  for (int index = 0; index < std::ssize(graph.nodes()); ++index) {
    if (plan.nodes[index].needed) model.values[index] = ExportNode(model, index);
  }
  for (const OutputField& field : fields) {
    const Value y = InTargetsUnits(model.writer, field, model.values.at(field.index));
    model.writer.Output(field.node->name(), y, TypeOf(*field.node), AxesOf(graph, *field.node));
  }
  model.writer.Write(path);
}

}  // namespace
}  // namespace paddle_lite::onnx

void paddle_lite::Model::ExportOnnx(const std::filesystem::path& path,
                                    const std::vector<std::string>& layers) const {
  onnx::WriteModel(ExecutionContext(*this, 1).network(), layers, path);
}
