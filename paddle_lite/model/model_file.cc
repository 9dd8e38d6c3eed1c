#include "paddle_lite/model/model_file.h"

#include <google/protobuf/text_format.h>

#include <algorithm>

#include "base/check.h"
#include "base/usable_memory.h"
#include "layers/traits.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/model/stored_weight.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

// A data layer's options, in a form that can be compared. Words and names may be read from another
// column than in training, so their columns are left out. Those of numbers stay, since each has its
// own mean.
std::string MeaningOf(DataLayerConfig data) {
  const auto forget_columns = [](auto* block) {
    block->clear_column();
    block->clear_position();
  };
  if (data.has_text()) forget_columns(data.mutable_text());
  if (data.has_category()) forget_columns(data.mutable_category());
  if (data.has_label()) forget_columns(data.mutable_label());
  if (data.has_words()) forget_columns(data.mutable_words());
  if (data.has_tags()) forget_columns(data.mutable_tags());
  if (data.has_history()) data.mutable_history()->Clear();
  // The stored tokenizer alone decides what a subword's id means.
  if (data.has_subwords()) data.mutable_subwords()->Clear();
  return ToOneLinePrototxt(data);
}

void RequireSameMeaning(const DataLayerConfig& stored, const DataLayerConfig& given) {
  Require(MeaningOf(stored) == MeaningOf(given),
          "the model learned it as `{}`, but the config has `{}`; restore those options or, to "
          "learn it anew, give the layer another name",
          ToOneLinePrototxt(stored), ToOneLinePrototxt(given));
}

Safetensors ReadAsModelFile(const std::filesystem::path& path, const PublishedOptions& options) {
  PublishedModel model =
      PublishedModel::Read(path, {.chat_format = options.chat_format, .adapter = options.adapter});
  return {.path = path.string(),
          .metadata = {{kConfigKey, StoredConfig(model.config->proto())}},
          .tensors = std::move(model.tensors)};
}

}  // namespace

std::string StoredConfig(TrainerConfig config) {
  // Neither the data's paths nor the checkpoint interval means anything on another machine.
  if (config.has_train_data()) config.mutable_train_data()->clear_path();
  if (config.has_test_data()) config.mutable_test_data()->clear_path();
  config.clear_checkpoint();
  config.clear_trials();  // They do not change the model.
  for (int i = 0; i < config.model().source_size(); ++i)
    RemoveLocalPaths(*config.mutable_model()->mutable_source(i));
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);  // A long list of numbers then takes one line.
  std::string text;
  Require(printer.PrintToString(config, &text), "cannot write the config as text");
  return text;
}

void CountComputedTensor(const GraphParameter& parameter, int64_t file_bytes, int64_t& total) {
  const int64_t limit = std::max(kAlwaysMadeBytes, file_bytes);
  total += ElementCount(parameter.declared->shape) * SizeOf(DType::kFloat32);
  Require(total <= limit,
          "\"{}\" of shape {} is computed from the config when the model is loaded, and a model of "
          "this size may have at most {} of such values",
          parameter.name, ToString(parameter.declared->shape), FormatBytes(limit));
}

ModelFile ModelFile::Of(const Graph& graph, const Weights& weights, Backend& backend) {
  NamedTensors tensors;
  for (const int input : graph.inputs())
    graph.node(input).encoder->SaveWithItems(graph.node(input).name() + ".", tensors);
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (parameter.declared->constant) continue;
    const WeightFormat format = FormatOf(weights[i]);
    const auto bytes = std::make_shared<std::array<std::string, 2>>();
    EncodeWeight(weights[i], format, backend, [&](EncodedRows& rows) {
      bytes->at(0) += BytesOf(rows.values());
      bytes->at(1) += BytesOf(rows.scales());
    });
    const NamedTensors described = DescribeStoredWeight(parameter, format);
    for (size_t part = 0; part < described.size(); ++part) {
      const auto& [name, tensor] = described[part];
      tensors.emplace_back(name, Tensor{tensor.type, tensor.shape, bytes->at(part).data(), bytes});
    }
  }
  return ModelFile(Safetensors{.path = "the model",
                               .metadata = {{kConfigKey, StoredConfig(graph.config().proto())}},
                               .tensors = {tensors.begin(), tensors.end()}});
}

ModelFile::ModelFile(Safetensors file) : file_(CheckedModelContainer(std::move(file))) {}

ModelFile::ModelFile(const std::filesystem::path& path)
    : ModelFile(IsPublishedModel(path) ? ReadAsModelFile(path, {})
                                       : Safetensors::OpenOnDisk(path)) {}

ModelFile::ModelFile(const std::filesystem::path& path, const PublishedOptions& options)
    : ModelFile(ReadAsModelFile(path, options)) {}

ModelFile ModelFile::PublishedIn(const ConfigFile& config) {
  return ModelFile(
      Safetensors{.path = config.origin().string(), .tensors = config.published_tensors()});
}

void ModelFile::FillFrom(const ModelFile& other) {
  file_.tensors.insert(other.file_.tensors.begin(), other.file_.tensors.end());
}

bool ModelFile::has_config() const { return file_.metadata.contains(kConfigKey); }

std::shared_ptr<const ConfigFile> ModelFile::ReadConfig() const {
  const auto config = file_.metadata.find(kConfigKey);
  Require(config != file_.metadata.end(),
          "{}: the file holds bare weights and no network, so it needs a config (--config)",
          file_.path);
  return std::make_shared<ConfigFile>(config->second, file_.path + " (stored config)");
}

bool ModelFile::HasLearned(const std::string& layer) const {
  const auto next = file_.tensors.lower_bound(layer + ".");
  return next != file_.tensors.end() && next->first.starts_with(layer + ".");
}

const DataLayerConfig* ModelFile::FindStoredData(const std::string& layer) const {
  if (stored_data_.empty()) {
    const std::shared_ptr<const ConfigFile> config = ReadConfig();
    for (const LayerConfig& stored : config->proto().model().layer())
      stored_data_.emplace(stored.name(), stored.data());
  }
  const auto found = stored_data_.find(layer);
  return found == stored_data_.end() ? nullptr : &found->second;
}

void ModelFile::LoadLearned(const LayerConfig& layer, Encoder& encoder) const {
  AtPlace(fmt::format("{}: layer \"{}\" (data)", file_.path, layer.name()), [&] {
    if (encoder.learns() && has_config()) {
      if (const DataLayerConfig* stored = FindStoredData(layer.name()))
        RequireSameMeaning(*stored, layer.data());
    }
    encoder.Load(layer.name() + ".", file_);
    encoder.items().Load(layer.name() + ".", file_);
    LoadNotations(layer.name() + ".", file_, encoder.mutable_columns());
  });
}

Encoders ModelFile::LoadEncoders(const ConfigFile& config) const {
  Encoders encoders = MakeEncoders(config);
  for (const LayerConfig& layer : config.proto().model().layer()) {
    if (TraitsOf(layer).is_data) LoadLearned(layer, *encoders.at(layer.name()));
  }
  return encoders;
}

std::optional<double> ModelFile::LoadDecisionThreshold() const {
  if (!file_.tensors.contains(kThresholdTensor)) return std::nullopt;
  double threshold = 0;
  LoadDoubles(file_, kThresholdTensor, {&threshold, 1});
  Require(threshold > 0 && threshold < 1,
          "{}: the decision threshold should be above 0 and below 1, got {}", file_.path,
          threshold);
  return threshold;
}

Familiarity ModelFile::LoadFamiliarity() const {
  if (!file_.tensors.contains(kCentersTensor)) return {};
  const auto read = [this](const char* name) {
    const Tensor& tensor = LearnedTensor(file_, name);
    Require(tensor.type == ElementType::kF32 && tensor.size() > 0,
            "{}: tensor \"{}\" should be some floats", file_.path, name);
    std::vector<float> values(tensor.size());
    tensor.Read(0, tensor.size(), values.data());
    return values;
  };
  return {read(kCentersTensor), read(kNoveltiesTensor)};
}

}  // namespace paddle_lite
