// What an exported head predicts: the names of its outputs, the kind of problem, and the units.

#include <utility>
#include <vector>

#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/pretrained/tensor_names.h"

namespace paddle_lite {
namespace {

// The data layer that the output is compared with, or null.
const Node* FindHeadTarget(const ExportedModel& model) {
  if (model.loss == nullptr) return nullptr;
  const Node& target = model.network.graph.node(model.loss->inputs[1]);
  return target.is_data() && ReadsColumns(*target.config) ? &target : nullptr;
}

// A class's name, or a column's. A quantile loss gives all the columns once for each level.
std::string NameOfHeadOutput(const ExportedModel& model, int32_t id) {
  const Node* target = FindHeadTarget(model);
  if (target != nullptr && target->encoder->has_names()) return target->encoder->NameOf(id);
  if (target == nullptr || model.loss->spec.loss == LossKind::kClasses)
    return fmt::format("LABEL_{}", id);
  const auto width = static_cast<int32_t>(target->type().width());
  const std::vector<ColumnRef>& columns = target->encoder->columns();
  std::string name = std::ssize(columns) == width && columns[id % width].position == 0
                         ? columns[id % width].name
                         : fmt::format("{}_{}", target->name(), id % width);
  const auto& levels = model.loss->config->quantile_loss().levels();
  if (id / width < levels.size()) name += fmt::format("_{}", levels[id / width]);
  return name;
}

void SetLabelNames(const ExportedModel& model, int64_t count, Json& config) {
  for (const char* key :
       {"id2label", "label2id", "num_labels", "_num_labels", "label_names", "label_descriptions"}) {
    config.erase(key);
    if (IsTimmConfig(config)) config["pretrained_cfg"].erase(key);
  }
  if (IsTimmConfig(config)) config["num_classes"] = config["pretrained_cfg"]["num_classes"] = count;
  for (int32_t id = 0; id < count; ++id) {
    const std::string name = NameOfHeadOutput(model, id);
    if (IsTimmConfig(config)) {
      config["label_names"].push_back(name);
    } else {
      config["id2label"][std::to_string(id)] = name;
      config["label2id"][name] = id;
    }
  }
}

// Without a problem_type, transformers' pipelines put a sigmoid or a softmax on any head.
void SetProblemType(const ExportedModel& model, Json& config) {
  config.erase("problem_type");
  config.erase(kTagSchemeKey);
  config.erase(kThresholdKey);
  if (model.loss == nullptr) return;
  const LossKind kind = model.loss->spec.loss;
  if (kind == LossKind::kValues) config["problem_type"] = "regression";
  if (kind == LossKind::kBinary) config["problem_type"] = "multi_label_classification";
  const Graph& graph = model.network.graph;
  if (graph.decision_threshold() && model.loss == &graph.node(graph.losses()[0]))
    config[kThresholdKey] = *graph.decision_threshold();
  if (const Node* target = FindHeadTarget(model)) {
    const DataLayerConfig& data = target->config->data();
    if (data.has_tags() && data.tags().iob2()) config[kTagSchemeKey] = kIob2Scheme;
  }
}

}  // namespace

void DescribeHead(const ExportedModel& model, Json& config) {
  const int64_t width = model.output->type().width();
  if (model.keeps_head()) {
    if (!model.is_fine_tuned() || model.loss == nullptr) return;
    if (FindHeadTarget(model) != nullptr) SetLabelNames(model, width, config);
    return SetProblemType(model, config);
  }
  // A classifier that was read from sentence modules keeps the labels that it came with.
  if (!model.ends_in_module_head() || (model.is_fine_tuned() && model.loss != nullptr)) {
    SetLabelNames(model, model.new_head != nullptr || model.loss != nullptr ? width : 0, config);
    SetProblemType(model, config);
  }
  if (IsTimmConfig(config)) return;
  config["architectures"] = {model.new_head != nullptr ? model.new_head->model_class()
                                                       : model.architecture().base_class()};
}

NamedTensors HeadTensors(const ExportedModel& model) {
  NamedTensors tensors;
  const std::optional<PublishedName> logits = FindPublishedName(model.architecture(), kLogitsLayer);
  if (model.new_head != nullptr) {
    AddLayerTensors(model.network, *model.path.added[0], model.new_head->theirs(), tensors,
                    logits ? *logits->rule : TensorRule());
    FoldUnitsInto(model, model.new_head->theirs(), tensors);
  } else if (model.keeps_head()) {
    tensors = PublishedTensors(model.network, *model.path.source, /*of_head=*/true);
    if (logits) FoldUnitsInto(model, logits->name, tensors);
  }
  return tensors;
}

bool HasStandardizedTarget(const ExportedModel& model) {
  const Node* target = FindHeadTarget(model);
  if (target == nullptr || model.loss->spec.loss != LossKind::kValues) return false;
  const Encoder& encoder = *target->encoder;
  Require(!encoder.RestoresToDoubles(),
          "{}: its values are so large beside their spread that the library's float32 would round "
          "the predictions away; subtract a constant from them before training, or export to ONNX",
          target->place);
  for (int64_t column = 0; column < target->type().width(); ++column) {
    if (encoder.Restore(0, column) != 0 || encoder.Restore(1, column) != 1) return true;
  }
  return false;
}

void FoldUnitsInto(const ExportedModel& model, const std::string& layer, NamedTensors& tensors) {
  if (!HasStandardizedTarget(model)) return;
  const Node& target = *FindHeadTarget(model);
  for (auto& [name, tensor] : tensors) {
    const bool is_bias = name == layer + ".bias";
    if (!is_bias && name != layer + ".weight") continue;
    std::vector<float> values(tensor.size());
    tensor.Read(0, tensor.size(), values.data());
    const int64_t row_size = tensor.size() / tensor.shape[0];
    for (int64_t at = 0; at < tensor.size(); ++at) {
      const int64_t column = at / row_size % target.type().width();
      const double shift = is_bias ? 0 : target.encoder->Restore(0, column);
      values[at] = static_cast<float>(target.encoder->Restore(values[at], column) - shift);
    }
    tensor = TensorOfFloats(std::move(values), tensor.shape);
  }
}

}  // namespace paddle_lite
