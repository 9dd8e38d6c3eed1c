#include "paddle_lite/pretrained/folder_export.h"

#include <algorithm>

#include "paddle_lite/pretrained/chat_formats.h"
#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/image_preprocessing.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/pretrained/published_source.h"
#include "paddle_lite/pretrained/published_weights.h"
#include "paddle_lite/pretrained/sentence_modules.h"
#include "paddle_lite/pretrained/tensor_names.h"

namespace paddle_lite {
namespace {

using Json = nlohmann::json;

constexpr const char* kWeightsFile = "model.safetensors";

// The way back from an output to the published model that it is computed from.
struct PathToSource {
  const PublishedSource* source = nullptr;
  std::string published_layer;  // The last of that model's layers on the way, without its prefix.
  std::vector<const Node*> added;  // The layers after that one which compute anything, in order.
};

bool IsOutputOf(const ArchitectureConfig& architecture, const std::string& layer) {
  return layer == architecture.features() || layer == kLogitsLayer ||
         std::ranges::count(architecture.head(), layer, &LinearHead::reads) > 0;
}

PathToSource TraceToSource(const Graph& graph, int output) {
  const auto& sources = graph.config().proto().model().source();
  Require(
      !sources.empty(),
      "only a published model, or one with a pretrained layer, can be exported for transformers");
  PathToSource path;
  for (const Node* node = &graph.node(output);; node = &graph.node(node->inputs[0])) {
    for (const PublishedSource& source : sources) {
      if (!node->name().starts_with(source.layer_prefix())) continue;
      path.published_layer = node->name().substr(source.layer_prefix().size());
      if (!IsOutputOf(source.architecture(), path.published_layer)) continue;
      path.source = &source;
      std::ranges::reverse(path.added);
      return path;
    }
    Require(node->inputs.size() == 1,
            "{}: transformers has no such head; to export the layers before it, use --layers",
            node->place);
    if (!node->layer->PassesThrough(/*training=*/false)) path.added.push_back(node);
  }
}

class FolderExporter {
 public:
  FolderExporter(const Network& network, int output)
      : network_(network),
        output_(output),
        path_(TraceToSource(network.graph, output)),
        architecture_(path_.source->architecture()) {
    for (const PublishedFile& file : path_.source->file()) {
      if (file.name() == kChatTemplateFile) {
        files_.texts[file.name()] = file.contents();
        continue;
      }
      const Json contents = Json::parse(file.contents(), nullptr, /*allow_exceptions=*/false);
      Require(contents.is_object() && file.name().find('/') == std::string::npos,
              "the model's copy of \"{}\" is damaged", file.name());
      files_.settings[file.name()] = contents;
    }
  }

  FolderFiles Gather(const Notice& notice) {
    const LinearHead* head = FindLinearHead();
    const bool keeps_head = path_.published_layer == kLogitsLayer;
    AddPublishedWeights(keeps_head, /*has_head=*/keeps_head || head != nullptr);
    if (head != nullptr) {
      AddWeights(*path_.added[0], head->theirs(), files_.tensors[kWeightsFile]);
      SetClass(head->model_class(), path_.added[0]->type().width());
    } else if (keeps_head) {
      if (!path_.added.empty()) FailAtAdded(*path_.added[0]);
    } else {
      SetClass(architecture_.base_class(), 0);
      AddSentenceModules();
    }
    AddInputSettings(notice);

    if (keeps_head) AddGenerationSettings();
    if (tokenizer_layer_ != nullptr) KeepOwnChatFormat(*tokenizer_layer_, *path_.source, files_);
    if (files_.texts.contains(kChatFormatFile))
      notice(
          "the model's chat format is in chat_format.prototxt, which transformers does not read");
    return std::move(files_);
  }

 private:
  [[noreturn]] static void FailAtAdded(const Node& node) {
    Fail(
        "{}: the model's own library has no such head; to export the layers before it, use "
        "--layers",
        node.place);
  }

  bool IsTimm() { return files_.settings["config.json"].contains("pretrained_cfg"); }

  // Null unless the added layers are one `fc` that a head of the architecture matches.
  const LinearHead* FindLinearHead() const {
    if (path_.added.size() != 1) return nullptr;
    const LayerConfig& layer = *path_.added[0]->config;
    const auto head =
        std::ranges::find(architecture_.head(), path_.published_layer, &LinearHead::reads);
    const bool is_plain = TraitsOf(layer).is_linear && layer.bias() && !layer.has_activation();
    return is_plain && head != architecture_.head().end() ? &*head : nullptr;
  }

  void AddWeights(const Node& node, const std::string& name, NamedTensors& tensors) const {
    for (size_t i = 0; i < node.parameters.size(); ++i) {
      if (BelongsToLora(node.spec.parameters[i])) continue;
      tensors.emplace_back(name + "." + node.spec.parameters[i].name,
                           PublishedTensor(network_, node, i));
    }
  }

  bool IsTiedToTable(int parameter) const {
    return network_.graph.node(network_.graph.parameters()[parameter].owner).traits.is_embedding;
  }

  // The chat format or the config may have added end ids.
  void AddGenerationSettings() {
    const auto& ids = network_.graph.config().proto().model().generation().end_id();
    if (ids.empty()) return;
    files_.settings[kGenerationFile]["eos_token_id"] = std::vector(ids.begin(), ids.end());
    files_.settings[kGenerationFile].erase("_from_model_config");
  }

  void AddPublishedWeights(bool keeps_head, bool has_head) {
    const std::string& prefix = path_.source->layer_prefix();
    for (const Node& node : network_.graph.nodes()) {
      for (size_t i = 0; node.name().starts_with(prefix) && i < node.parameters.size(); ++i) {
        const std::optional<PublishedName> theirs = FindPublishedName(
            architecture_, node.name().substr(prefix.size()) + "." + node.spec.parameters[i].name);
        if (!theirs || BelongsToLora(node.spec.parameters[i])) continue;
        // transformers ties a head to its embedding table by itself.
        if (theirs->rule->in_head() && (!keeps_head || IsTiedToTable(node.parameters[i]))) continue;
        const bool has_prefix = has_head && !theirs->rule->in_head();
        files_.tensors[kWeightsFile].emplace_back(
            (has_prefix ? architecture_.base_prefix() : "") + theirs->name,
            PublishedTensor(network_, node, i, *theirs->rule));
      }
    }
  }

  // The loss that compares the output with named classes, or null.
  const Node* FindLabelledLoss() const {
    for (const int index : network_.graph.losses()) {
      const Node& loss = network_.graph.node(index);
      if (!ComparesWithTarget(*loss.config) || loss.inputs[0] != output_) continue;
      const Encoder* labels = network_.graph.node(loss.inputs[1]).encoder;
      if (labels != nullptr && labels->has_names()) return &loss;
    }
    return nullptr;
  }

  // `head_size` is 0 for a class without a head.
  void SetClass(const std::string& model_class, int64_t head_size) {
    const Node* loss = FindLabelledLoss();
    const Encoder* labels =
        loss == nullptr ? nullptr : network_.graph.node(loss->inputs[1]).encoder;
    const int64_t count =
        labels == nullptr ? head_size : network_.graph.node(output_).type().width();
    std::vector<std::string> names(count);
    for (int32_t id = 0; id < count; ++id)
      names[id] = labels == nullptr ? fmt::format("LABEL_{}", id) : labels->NameOf(id);

    Json& config = files_.settings["config.json"];
    for (const char* key :
         {"id2label", "label2id", "num_labels", "_num_labels", "problem_type", "label_names"})
      config.erase(key);
    if (IsTimm()) {
      config["num_classes"] = config["pretrained_cfg"]["num_classes"] = head_size;
      if (head_size > 0) config["label_names"] = names;
      return;
    }
    config["architectures"] = {model_class};
    for (size_t id = 0; id < names.size(); ++id) {
      config["id2label"][std::to_string(id)] = names[id];
      config["label2id"][names[id]] = id;
    }
    if (loss != nullptr && loss->spec.loss == LossKind::kBinary)
      config["problem_type"] = "multi_label_classification";
  }

  void AddSentenceModules() {
    if (path_.added.empty()) return;
    Json& modules = files_.settings[kModulesFile] = Json::array();
    const auto add_module = [&](const std::string& type) {
      const std::string path = modules.empty() ? "" : fmt::format("{}_{}", modules.size(), type);
      modules.push_back({{"idx", modules.size()},
                         {"name", std::to_string(modules.size())},
                         {"path", path},
                         {"type", "sentence_transformers.models." + type}});
      return std::string(path);
    };
    add_module("Transformer");
    for (const Node* node : path_.added) {
      const LayerConfig& layer = *node->config;
      const LayerTraits traits = TraitsOf(layer);
      const int64_t size = node->type().width();
      const bool is_first = node == path_.added[0];
      if (is_first != traits.pools_steps || (layer.has_activation() && !traits.is_linear))
        FailAtAdded(*node);
      if (traits.pools_steps) {
        files_.settings[add_module("Pooling") + "/config.json"] =
            PoolingSettings(layer.sequence_pool().type(), size);
      } else if (traits.is_linear) {
        const std::string path = add_module("Dense");
        files_.settings[path + "/config.json"] =
            DenseSettings(layer, network_.graph.node(node->inputs[0]).type().width(), size);
        AddWeights(*node, "linear", files_.tensors[path + "/" + kWeightsFile]);
      } else if (traits.gives_unit_vectors && std::abs(layer.l2_normalize().axis()) == 1) {
        add_module("Normalize");
      } else {
        FailAtAdded(*node);
      }
    }
  }

  // The config may have changed the image's size or the text's length, so these are written anew.
  void AddInputSettings(const Notice& notice) {
    const Node* input = &network_.graph.node(output_);
    while (!input->is_data()) input = &network_.graph.node(input->inputs.at(0));
    const DataLayerConfig& data = input->config->data();
    Json& config = files_.settings["config.json"];
    for (const char* key : {"dtype", "torch_dtype"}) {
      if (config.contains(key)) config[key] = "float32";
    }
    if (data.has_image() && data.shape_size() == 3) {
      if (IsTimm()) return UpdateTimmSettings(data, config["pretrained_cfg"]);
      if (std::ranges::any_of(architecture_.tensor(),
                              [](const TensorRule& rule) { return !rule.grid().empty(); }))
        config["image_size"] = data.shape(1) == data.shape(2)
                                   ? Json(data.shape(1))
                                   : Json({data.shape(1), data.shape(2)});
      files_.settings[kPreprocessorFile] = ToPreprocessorSettings(data);
      return;
    }
    NamedTensors learned;
    input->encoder->Save("", learned);
    Require(data.has_subwords() && !learned.empty(), "{}: expected `subwords` or an image",
            input->place);
    tokenizer_layer_ = input;
    files_.texts["tokenizer.json"].assign(learned[0].second.data, learned[0].second.bytes());
    const SubwordsConfig& subwords = data.subwords();
    files_.settings["tokenizer_config.json"]["model_max_length"] = subwords.max_length();
    if (!files_.settings.contains(kModulesFile)) {
      if (subwords.has_prefix())
        notice(fmt::format(
            "transformers cannot store the prefix \"{}\", so put it before each text yourself",
            subwords.prefix()));
      if (subwords.lower_case())
        notice("transformers cannot store lower_case, so lower-case each text yourself");
      return;
    }
    files_.settings[kSentenceSettingsFile] = {{"max_seq_length", subwords.max_length()},
                                              {"do_lower_case", subwords.lower_case()}};
    if (subwords.has_prefix()) {
      files_.settings["config_sentence_transformers.json"] = {
          {"prompts", {{"default", subwords.prefix()}}}, {"default_prompt_name", "default"}};
    }
  }

  const Network& network_;
  int output_;
  PathToSource path_;
  const ArchitectureConfig& architecture_;
  FolderFiles files_;
  const Node* tokenizer_layer_ = nullptr;
};

}  // namespace

void ExportPublishedFolder(const Network& network, int output, const std::filesystem::path& folder,
                           const Notice& notice) {
  WriteNewFolder(folder, [&] { return FolderExporter(network, output).Gather(notice); });
}

}  // namespace paddle_lite
