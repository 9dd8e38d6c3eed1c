// The files with which sentence-transformers computes the layers that follow a text encoder.

#include <utility>
#include <vector>

#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/pretrained/sentence_modules.h"

namespace paddle_lite {
namespace {

bool EndsInTruncateDim(const ExportedModel& model) {
  return model.output->traits.keeps_first_values && !model.ends_in_module_head();
}

class ModuleWriter {
 public:
  ModuleWriter(const ExportedModel& model, FolderFiles& files) : model_(model), files_(files) {}

  void Write() {
    files_.settings[kModulesFile] = Json::array();
    AddModule("Transformer");
    for (const Node* node : model_.path.added) AddLayer(*node);
    if (!HasStandardizedTarget(model_)) return;
    const LayerConfig& last = *model_.path.added.back()->config;
    if (!TraitsOf(last).is_linear || !last.bias() || last.has_activation())
      AddIdentityDense(model_.output->type().width(), model_.output->type().width());
    FoldUnitsInto(model_, kLinear, *last_dense_);
  }

 private:
  static constexpr const char* kLinear = "linear";

  // Returns the module's folder.
  std::string AddModule(const std::string& type) {
    Json& modules = files_.settings[kModulesFile];
    std::string path = modules.empty() ? "" : fmt::format("{}_{}", modules.size(), type);
    modules.push_back({{"idx", modules.size()},
                       {"name", std::to_string(modules.size())},
                       {"path", path},
                       {"type", "sentence_transformers.models." + type}});
    return path;
  }

  NamedTensors& AddDense(const LayerConfig& layer, int64_t input_size, int64_t size) {
    const std::string path = AddModule("Dense");
    files_.settings[path + "/config.json"] = DenseSettings(layer, input_size, size);
    last_dense_ = &files_.tensors[path + "/" + kWeightsFile];
    return *last_dense_;
  }

  // It passes on the first `size` values of its input.
  void AddIdentityDense(int64_t input_size, int64_t size) {
    std::vector<float> weight(size * input_size);
    for (int64_t i = 0; i < size; ++i) weight[i * input_size + i] = 1;
    AddDense(LayerConfig(), input_size, size) = {
        {"linear.weight", TensorOfFloats(std::move(weight), {size, input_size})},
        {"linear.bias", TensorOfFloats(std::vector<float>(size), {size})}};
  }

  void AddPooling(const Node& node) {
    const SequencePoolConfig& pooling = node.config->sequence_pool();
    Json settings = PoolingSettings(pooling.type(), node.type().width());
    // Only the published model's own `skip` is known to be the length of the prompt.
    const bool skips_prompt = pooling.has_skip() && node.name().starts_with(model_.prefix());
    Require(skips_prompt || pooling.skip() == 0,
            "{}: sentence-transformers cannot skip a fixed number of steps", node.place);
    if (skips_prompt) settings["include_prompt"] = false;
    files_.settings[AddModule("Pooling") + "/config.json"] = std::move(settings);
  }

  void AddLayer(const Node& node) {
    const LayerConfig& layer = *node.config;
    const LayerTraits traits = TraitsOf(layer);
    const int64_t size = node.type().width();
    const bool is_first = &node == model_.path.added[0];
    if (is_first != traits.pools_steps || (layer.has_activation() && !traits.is_linear))
      FailAtUnknownHead(node);
    const int64_t input_size = model_.network.graph.node(node.inputs[0]).type().width();
    if (traits.pools_steps) {
      AddPooling(node);
    } else if (traits.is_linear) {
      AddLayerTensors(model_.network, node, kLinear, AddDense(layer, input_size, size));
    } else if (traits.is_layer_norm && layer.bias() &&
               layer.layer_norm().epsilon() == LayerNormConfig().epsilon()) {
      const std::string path = AddModule("LayerNorm");
      files_.settings[path + "/config.json"] = {{"dimension", size}};
      AddLayerTensors(model_.network, node, "norm", files_.tensors[path + "/" + kWeightsFile]);
    } else if (traits.keeps_first_values) {
      // The setting truncate_dim cuts only what the last module gives.
      if (!EndsInTruncateDim(model_) || &node != model_.output) AddIdentityDense(input_size, size);
    } else if (traits.gives_unit_vectors && std::abs(layer.l2_normalize().axis()) == 1) {
      AddModule("Normalize");
    } else {
      FailAtUnknownHead(node);
    }
  }

  const ExportedModel& model_;
  FolderFiles& files_;
  NamedTensors* last_dense_ = nullptr;
};

// encode_query and encode_document get the prefixes that the model was trained with, even empty
// ones, in place of those of its base. Plain `encode` gets that of the exported output.
void SetTrainedPrompts(const ExportedModel& model, Json& settings) {
  const std::string& query = model.path.data().subwords().prefix();
  const std::string& document = model.document_options().prefix();
  Json& prompts = settings["prompts"];
  prompts["query"] = query;
  prompts["document"] = document;
  for (const char* name : {"passage", "corpus"}) {
    if (prompts.contains(name)) prompts[name] = document;
  }
  settings["default_prompt_name"] = query.empty() ? Json() : Json("query");
}

// Null if the network does not say how its vectors are compared.
Json SimilarityOfExport(const ExportedModel& model) {
  if (model.documents) return model.output->traits.gives_unit_vectors ? "cosine" : "dot";
  const Graph& graph = model.network.graph;
  const std::optional<int> search = FindPublishedLayer(graph, kSearchLayer);
  if (!search) return nullptr;
  return graph.node(*search).traits.gives_unit_vectors ? "cosine" : "dot";
}

}  // namespace

void AddModuleFiles(const ExportedModel& model, FolderFiles& files) {
  ModuleWriter(model, files).Write();
}

void AddSentenceSettings(const ExportedModel& model, int32_t max_length, FolderFiles& files) {
  const SubwordsConfig& subwords = model.path.data().subwords();
  const bool has_modules = model.kind == ExportedModel::Kind::kSentenceModules;
  const auto stored = files.settings.extract(kModelSettingsFile);
  Json settings = stored.empty() ? Json::object() : stored.mapped();
  // Without its modules.json, a CrossEncoder looks for its activation in config.json.
  if (model.keeps_head() && settings.contains("activation_fn"))
    files.settings[kConfigFile]["sentence_transformers"]["activation_fn"] =
        settings["activation_fn"];
  if (has_modules || subwords.lower_case() || !subwords.prefix().empty()) {
    files.settings[kSentenceSettingsFile] = {{"max_seq_length", max_length},
                                             {"do_lower_case", subwords.lower_case()}};
  }
  if (!has_modules && subwords.prefix().empty()) return;

  for (const char* key : {"__version__", "activation_fn", "model_type", "truncate_dim"})
    settings.erase(key);
  if (EndsInTruncateDim(model)) settings["truncate_dim"] = model.output->type().width();
  if (model.is_fine_tuned() || stored.empty()) SetTrainedPrompts(model, settings);
  const Json similarity = SimilarityOfExport(model);
  if (!similarity.is_null() && (model.is_fine_tuned() || stored.empty()))
    settings["similarity_fn_name"] = similarity;
  files.settings[kModelSettingsFile] = std::move(settings);
}

}  // namespace paddle_lite
