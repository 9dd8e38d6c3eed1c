// Puts the options of --set over those of a config.

#include <map>

#include "base/suggestion.h"
#include "paddle_lite/config/config_file.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// Clears the lists that `from` has too, so that merging replaces them and does not append.
void ClearReplacedLists(const google::protobuf::Message& from, google::protobuf::Message& to) {
  const google::protobuf::Reflection& reflection = *from.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(from, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->is_repeated()) {
      reflection.ClearField(&to, field);
    } else if (field->message_type() != nullptr) {
      ClearReplacedLists(reflection.GetMessage(from, field),
                         *reflection.MutableMessage(&to, field));
    }
  }
}

void MergeOver(const google::protobuf::Message& from, google::protobuf::Message& to) {
  ClearReplacedLists(from, to);
  to.MergeFrom(from);
}

// A path on a command line starts at the working folder, and not at the config's.
void MakePathsAbsolute(DataConfig& data) {
  if (!data.has_path()) return;
  std::string paths;
  for (const std::string& path : SplitList(data.path()))
    paths += (paths.empty() ? "" : ",") + std::filesystem::absolute(path).string();
  data.set_path(paths);
}

// Returns the index in `changes` of each layer that it changed, by the layer's index in `model`.
std::map<int, int> MergeLayers(const ConfigFile& changes, ModelConfig& model) {
  std::vector<std::string> names;
  for (const LayerConfig& layer : model.layer()) names.push_back(layer.name());
  std::map<int, int> changed;
  for (int i = 0; i < changes.proto().model().layer_size(); ++i) {
    const LayerConfig& change = changes.proto().model().layer(i);
    const auto index = static_cast<int>(std::ranges::find(names, change.name()) - names.begin());
    if (index == model.layer_size()) {
      if (!change.has_type()) {
        changes.FailAt(fmt::format("model.layer[{}].name", i),
                       fmt::format("the config has no layer \"{}\" to change{}", change.name(),
                                   Suggest(change.name(), names)));
      }
      names.push_back(change.name());
      model.add_layer();
    }
    LayerConfig& layer = *model.mutable_layer(index);
    // The options of the old type would be errors in the new one.
    if (const auto* block = FindOption(*LayerConfig::descriptor(), layer.type());
        block != nullptr && change.has_type() && change.type() != layer.type())
      LayerConfig::GetReflection()->ClearField(&layer, block);
    MergeOver(change, layer);
    changed[index] = i;
  }
  return changed;
}

}  // namespace

std::shared_ptr<const ConfigFile> WithOverrides(std::shared_ptr<const ConfigFile> config,
                                                const std::string& overrides) {
  if (overrides.empty()) return config;
  auto changes = std::make_shared<const ConfigFile>(overrides, "--set");
  TrainerConfig settings = changes->proto();
  if (settings.has_model()) settings.mutable_model()->clear_layer();
  if (settings.has_train_data()) MakePathsAbsolute(*settings.mutable_train_data());
  if (settings.has_test_data()) MakePathsAbsolute(*settings.mutable_test_data());
  TrainerConfig merged = config->proto();
  MergeOver(settings, merged);
  std::map<int, int> changed_layers = MergeLayers(*changes, *merged.mutable_model());
  TensorMap published = config->published_tensors();
  return std::make_shared<ConfigFile>(
      std::move(config), std::move(merged), std::vector<int>(), std::move(published),
      ConfigFile::Overrides{std::move(changes), std::move(changed_layers)});
}

}  // namespace paddle_lite
