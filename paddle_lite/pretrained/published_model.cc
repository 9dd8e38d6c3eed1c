#include "paddle_lite/pretrained/published_model.h"

#include <algorithm>

#include "paddle_lite/data/subwords/tokenizer_files.h"
#include "paddle_lite/pretrained/architecture.h"
#include "paddle_lite/pretrained/image_preprocessing.h"
#include "paddle_lite/pretrained/sentence_modules.h"
#include "paddle_lite/pretrained/tensor_names.h"

namespace paddle_lite {
namespace {

using nlohmann::json;

constexpr int kTextsInBatch = 32;
constexpr int kImagesInBatch = 4;

// config.json, with the values that every template may rely on: model_type, task and num_labels.
json ReadModelSettings(const ModelFolder& folder) {
  return folder.WithJson("config.json", [](json settings) {
    Require(settings.is_object(), "expected a JSON object");
    if (settings.contains("pretrained_cfg")) {
      settings["model_type"] = "timm/" + settings.at("architecture").get<std::string>();
      settings["num_labels"] = settings.at("num_classes");
      settings["task"] = settings["num_labels"] > 0 ? "ImageClassification" : "";
      return settings;
    }
    Require(settings.value("model_type", json()).is_string(), "expected a \"model_type\"");
    const json classes = settings.value("architectures", json());
    const std::string name = classes.empty() ? "" : classes.at(0);
    const size_t task_start = name.rfind("For");
    settings["task"] = task_start == std::string::npos ? "" : name.substr(task_start + 3);
    if (!settings.value("id2label", json()).empty())
      settings["num_labels"] = settings["id2label"].size();
    return settings;
  });
}

// As a label layer stores them: each name ends with a zero byte. ImageNet has two classes called
// "crane", so a repeated name gets its id added.
std::string LabelVocabulary(const json& settings, int64_t count) {
  const json names = settings.value("id2label", settings.value("label_names", json()));
  std::set<std::string> seen;
  std::string vocabulary;
  for (int64_t id = 0; id < count; ++id) {
    const std::string key = std::to_string(id);
    std::string name =
        names.empty() ? key : (names.is_array() ? names.at(id) : names.at(key)).get<std::string>();
    std::erase(name, '\0');
    if (!seen.insert(name).second) name += fmt::format(" ({})", id);
    vocabulary += name + '\0';
  }
  return vocabulary;
}

// The labels let `predict` name the classes, and a loss lets `test` and `train` run the model.
void AddClassLabels(const ModelFolder& folder, const json& settings, const ArgumentType& logits,
                    ModelConfig& model, TensorMap& tensors) {
  const int64_t count = logits.width();
  const json problem = settings.value("problem_type", json());
  if (count < 2 || problem == "regression") return;
  const bool has_several = problem == "multi_label_classification";
  LayerConfig& label = *model.add_layer();
  label.set_name(kLabelLayer);
  label.set_type("data");
  label.mutable_data()->mutable_label()->set_multiple(has_several);
  tensors[fmt::format("{}.vocabulary", kLabelLayer)] = TensorOfBytes(folder.WithJson(
      "config.json", [&](const json&) { return LabelVocabulary(settings, count); }));
  if (logits.sequence)
    return;  // A label layer gives one class for a sample, not one for each token.
  LayerConfig& loss = *model.add_layer();
  loss.set_name("loss");
  loss.set_type(has_several ? "sigmoid_cross_entropy" : "softmax_cross_entropy");
  loss.add_input(kLogitsLayer);
  loss.add_input(kLabelLayer);
}

void OverrideImageOptions(const DataLayerConfig& own, DataLayerConfig& data) {
  ImageConfig& image = *data.mutable_image();
  // The model's shorter_side suits only its own crop.
  if (own.shape_size() > 0 || own.image().has_resize()) image.clear_shorter_side();
  // Protobuf's merging appends to a repeated option, but the user means to replace it.
  if (own.shape_size() > 0) data.clear_shape();
  if (own.image().mean_size() > 0) image.clear_mean();
  if (own.image().std_size() > 0) image.clear_std();
  data.MergeFrom(own);
}

void CompleteTextLayer(const ModelFolder& folder, const DataLayerConfig* own,
                       DataLayerConfig& data) {
  const SubwordsConfig network_limits = data.subwords();
  ApplyTextSettings(folder, *data.mutable_subwords());
  if (own == nullptr) return data.mutable_subwords()->set_pair_column("text_pair");
  Require(own->has_subwords(),
          "this is a text model, so its input should be a data layer with `subwords {{}}`");
  Require(!own->subwords().has_vocab_size(),
          "the tokenizer comes from the model, so its input should have no vocab_size");
  Require(!network_limits.has_max_length() ||
              own->subwords().max_length() <= network_limits.max_length(),
          "the input's max_length should be at most {}, the model's number of positions, got {}",
          network_limits.max_length(), own->subwords().max_length());
  data.MergeFrom(*own);
}

LayerConfig* FindLayerNamed(ModelConfig& model, const std::string& name) {
  const auto found = std::ranges::find(*model.mutable_layer(), name, &LayerConfig::name);
  return found == model.mutable_layer()->end() ? nullptr : &*found;
}

void AddSearchVector(const ModelFolder& folder, ModelConfig& model) {
  LayerConfig& layer = *model.add_layer();
  layer.set_name(kSearchLayer);
  layer.set_type(ComparesByDotProduct(folder) ? "identity" : "row_l2_norm");
  layer.add_input(kEmbeddingLayer);
}

void RecordSource(const ModelFolder& folder, TrainerConfig& proto) {
  PublishedSource& source = *proto.mutable_model()->add_source();
  source.mutable_architecture()->Swap(proto.mutable_architecture());
  proto.clear_architecture();
  for (const char* name : {"config.json", "tokenizer_config.json", "special_tokens_map.json"}) {
    if (!folder.Has(name)) continue;
    PublishedFile& file = *source.add_file();
    file.set_name(name);
    file.set_contents(folder.WithJson(name, [](const json& contents) { return contents.dump(); }));
  }
}

}  // namespace

std::optional<int> FindPublishedLayer(const Graph& graph, const std::string& name) {
  const ModelConfig& model = graph.config().proto().model();
  if (model.source_size() != 1 || !model.source(0).layer_prefix().empty()) return std::nullopt;
  if (std::ranges::count(model.layer(), name, &LayerConfig::name) == 0) return std::nullopt;
  return graph.Find(name);
}

bool IsPublishedModel(const std::filesystem::path& path) {
  std::error_code absent;
  return is_directory(path, absent) || (path.string().starts_with("hf:") && !exists(path, absent));
}

PublishedModel PublishedModel::Read(const std::filesystem::path& path,
                                    const PublishedModelOptions& options) {
  Require(!path.string().starts_with("hf:"),
          "{}: the library never downloads; give it a folder, or make one file of the model with "
          "`paddle_trainer export --model={} --output=model.safetensors`",
          path.string(), path.string());
  const ModelFolder folder(path);
  Require(folder.Has("config.json"),
          "{}: expected a folder in Hugging Face's layout, with a config.json{}", path.string(),
          folder.Has("model.safetensors") || path.extension() == ".safetensors"
              ? ". A model that paddle_lite trained is a file: give its model.safetensors as "
                "--model or "
                "--init_model, or make such a folder of it with `export --format=transformers`"
              : "");
  json settings = ReadModelSettings(folder);
  const TensorMap published = folder.ReadTensors();
  settings["has_pooler"] = std::ranges::any_of(published, [](const auto& named) {
    return named.first.find("pooler.") != std::string::npos;
  });

  DataLayerConfig image;
  if (!settings.contains("vocab_size") &&
      (folder.Has(kPreprocessorFile) || settings.contains("pretrained_cfg"))) {
    image = ReadImagePreprocessing(folder, settings["model_type"]);
    if (options.input != nullptr) {
      Require(options.input->has_image() &&
                  (options.input->shape().empty() || options.input->shape_size() == 3),
              "this is an image model, so its input should be a data layer with `image {{}}`, and "
              "with either no shape or one such as [3, 224, 224]");
      OverrideImageOptions(*options.input, image);
    }
    settings["image_height"] = image.shape(1);
    settings["image_width"] = image.shape(2);
  } else {
    Require(!settings.contains("num_channels"),
            "{}: expected a {}, which says how to prepare images", path.string(),
            kPreprocessorFile);
  }

  const auto filled = FillArchitecture(folder, settings, options.architecture);
  TrainerConfig proto = filled->proto();
  ModelConfig& network = *proto.mutable_model();
  PublishedModel model{.input = image.has_image() ? kImageLayer : kTextLayer};
  LayerConfig* input = FindLayerNamed(network, model.input);
  if (input == nullptr || FindLayerNamed(network, proto.architecture().features()) == nullptr) {
    filled->FailAt("model", fmt::format("expected a data layer called \"{}\", and a layer that "
                                        "`architecture {{ features: ... }}` names",
                                        model.input));
  }
  if (image.has_image()) {
    if (input->data().shape_size() == 3) image.set_shape(0, input->data().shape(0));
    *input->mutable_data() = image;
  } else {
    CompleteTextLayer(folder, options.input, *input->mutable_data());
    model.tensors[model.input + ".tokenizer"] = TensorOfBytes(ReadTokenizerJson(path));
    if (FindLayerNamed(network, kEmbeddingLayer) == nullptr)
      AddSentenceModules(folder, proto.architecture().features(),
                         input->data().subwords().has_prefix(), network, model.tensors);
  }
  if (FindLayerNamed(network, kEmbeddingLayer) != nullptr) AddSearchVector(folder, network);
  const LayerConfig* logits = FindLayerNamed(network, kLogitsLayer);
  if (network.output().empty())
    network.add_output(logits != nullptr ? kLogitsLayer : kEmbeddingLayer);
  if (!proto.has_batch_size())
    proto.set_batch_size(image.has_image() ? kImagesInBatch : kTextsInBatch);
  RecordSource(folder, proto);

  // The tensors are checked before anything is made in proportion to a size that config.json gives.
  const Graph graph(*std::make_shared<ConfigFile>(filled, proto));
  try {
    RenameTensors(network.source(0).architecture(), graph, published, model.tensors);
  } catch (const Error& error) {
    Fail("{}: {}", path.string(), error.what());
  }
  for (const Node& node : graph.nodes()) {
    if (!node.parameters.empty()) model.layers_with_parameters.insert(node.name());
  }
  if (logits != nullptr)
    AddClassLabels(folder, settings, graph.node(graph.Find(kLogitsLayer)).type(), network,
                   model.tensors);
  model.config = std::make_shared<ConfigFile>(filled, std::move(proto));
  return model;
}

}  // namespace paddle_lite
