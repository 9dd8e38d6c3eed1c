#include "paddle_lite/onnx/export_model.h"

#include <map>
#include <set>

#include "layers/layer.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/tasks/answers/output_field.h"

namespace paddle_lite::onnx {
namespace {

// An output of sampled ids is replaced by the probabilities that they are sampled from. A model
// with a `generation` block always outputs those.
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
  std::set<int> exported;
  for (const OutputField& field : fields) exported.insert(field.index);
  for (const int draw : draws) {
    const int probabilities = graph.node(draw).inputs[0];
    if (exported.insert(probabilities).second)
      fields.push_back({probabilities, &graph.node(probabilities)});
  }
  return fields;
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
    try {
      values_[index] = node.is_data() ? DeclareInput(node) : ExportLayer(node);
    } catch (const Error& error) {
      Fail("{}: {}", node.place, error.what());
    }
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
    std::vector<float> values;
    values.reserve(network_.weights[parameter].size());
    DownloadInPieces(network_.weights[parameter], network_.backend,
                     [&](int64_t, std::span<const float> piece) {
                       values.insert(values.end(), piece.begin(), piece.end());
                     });
    return values;
  }

  Network network_;
  GraphWriter& writer_;
  std::map<int, Value> values_;     // By node.
  std::map<int, Value> constants_;  // By parameter, so that a shared one is stored once.
  std::map<int, Steps> steps_;      // By the node that starts a sequence.
};

bool IsExportedAsDoubles(const OutputField& field) {
  return field.target != nullptr && field.target->RestoresToDoubles();
}

Value WithSortedQuantiles(GraphWriter& w, const OutputField& field, const Value& y) {
  const int64_t levels = std::ssize(field.levels);
  if (levels < 2) return y;
  const Value by_level = w.Reshape(y, {-1, levels, field.target_width()});
  const Value sorted =
      w.OpWithOutputs(2, "TopK", {by_level, w.Ints({levels})}, {{"axis", 1}, {"largest", 0}})[0];
  return w.Op("Reshape", {sorted, w.Op("Shape", {y})});
}

// Widens sorted quantiles around their center, as ForecastDecoder::Decode does.
Value WithCalibratedIntervals(GraphWriter& w, const OutputField& field, const Value& y) {
  if (!field.forecast || field.forecast->widening().empty()) return y;
  const int64_t levels = field.forecast->levels();
  const int64_t horizon = field.forecast->horizon();
  std::vector<float> shares(levels);  // Of each level in the center, times their number.
  for (const int64_t level : {(levels - 1) / 2, levels / 2})
    shares[level] += static_cast<float>(levels) / 2;
  std::vector<float> factors(levels * horizon, 1);
  for (int64_t at = 0; const double factor : field.forecast->widening()) {
    factors[at] = factors[(levels - 1 - at / horizon) * horizon + at % horizon] =
        static_cast<float>(factor);
    ++at;
  }
  const Value by_level = w.Reshape(y, {-1, levels, horizon});
  const Value center = w.Op("ReduceMean", {w.Op("Mul", {by_level, w.Floats({levels, 1}, shares)})},
                            {{"axes", Shape{1}}});
  const Value reach =
      w.Op("Mul", {w.Op("Sub", {by_level, center}), w.Floats({levels, horizon}, factors)});
  return WithSortedQuantiles(w, field,
                             w.Op("Reshape", {w.Op("Add", {center, reach}), w.Op("Shape", {y})}));
}

Value AboveFloor(GraphWriter& w, const OutputField& field, const Value& y) {
  return field.forecast && field.forecast->default_scale().floor == 0 ? w.Op("Relu", {y}) : y;
}

// Converts a prediction to its target's original units, as OutputField::RestoreUnits does.
Value InTargetsUnits(GraphWriter& w, const OutputField& field, const Value& y) {
  if (field.target == nullptr || field.label_count > 0) return y;
  if (field.link == OutputField::Link::kSigmoid) return w.Op("Sigmoid", {y});
  const ArgumentType& type = field.node->type();
  std::vector<float> scales;
  std::vector<float> shifts;
  std::vector<float> remainders;  // What rounding each shift to a float loses.
  for (int64_t i = 0; i < type.width(); ++i) {
    const double mean = field.target->Restore(0, i % field.target_width());
    shifts.push_back(static_cast<float>(mean));
    remainders.push_back(static_cast<float>(mean - shifts.back()));
    scales.push_back(static_cast<float>(field.target->Restore(1, i % field.target_width()) - mean));
  }
  const Value standard = WithCalibratedIntervals(w, field, WithSortedQuantiles(w, field, y));
  const Value scaled = w.Op("Mul", {standard, w.Floats(type.shape, scales)});
  if (!IsExportedAsDoubles(field)) return w.Op("Add", {scaled, w.Floats(type.shape, shifts)});
  const auto widen = [&](const Value& floats) { return w.Cast(floats, Type::kDouble); };
  const Value shift =
      w.Op("Add", {widen(w.Floats(type.shape, shifts)), widen(w.Floats(type.shape, remainders))});
  return w.Op("Add", {widen(scaled), shift});
}

}  // namespace

void WriteModel(const Network& network, const std::vector<std::string>& layers,
                const std::filesystem::path& path) {
  const Graph& graph = network.graph;
  const std::vector<OutputField> fields = ChooseExported(graph, layers);
  const Plan plan(graph, GoalOf(fields));
  RequireWeightsFitInFile(graph, plan);
  GraphWriter writer;
  NodeExporter exporter(network, writer);
  for (int index = 0; index < std::ssize(graph.nodes()); ++index) {
    if (plan.nodes[index].needed) exporter.Export(index);
  }
  for (const OutputField& field : fields) {
    const Value y =
        AboveFloor(writer, field, InTargetsUnits(writer, field, exporter.ValueOf(field.index)));
    writer.Output(field.node->name(), y,
                  IsExportedAsDoubles(field) ? Type::kDouble : TypeOf(*field.node),
                  AxesOf(graph, *field.node));
  }
  AtomicFile file(path);
  file.Append(writer.Serialize());
  file.Commit();
}

}  // namespace paddle_lite::onnx
