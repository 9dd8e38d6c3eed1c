#include "paddle_lite/pretrained/folder_export.h"

#include <algorithm>
#include <iterator>

#include "paddle_lite/io/atomic_folder.h"
#include "paddle_lite/pretrained/head_export.h"
#include "paddle_lite/pretrained/model_card.h"
#include "paddle_lite/pretrained/published_source.h"
#include "paddle_lite/pretrained/published_weights.h"
#include "paddle_lite/pretrained/sentence_modules.h"
#include "paddle_lite/pretrained/settings_export.h"

namespace paddle_lite {
namespace {

// transformers would put a random head on the encoder, and answer with the real labels. It refuses
// to load a head of another shape, so the folder gets empty ones. Without `architectures`, a
// pipeline has no other class to fall back on.
void RefuseHeadsOfTransformers(FolderFiles& files) {
  for (const char* name : kEmptyHeadTensors)
    files.tensors[kWeightsFile].emplace_back(name, TensorOfFloats({}, {0}));
  files.settings[kConfigFile].erase("architectures");
}

FolderFiles GatherFolder(const ExportedModel& model, const Notice& notice) {
  FolderFiles files = GatherSettings(model, notice);
  NamedTensors& tensors = files.tensors[kWeightsFile];
  tensors = PublishedTensors(model.network, *model.path.source, /*of_head=*/false);
  if (model.has_class_with_head()) {
    for (auto& [name, tensor] : tensors) name.insert(0, model.architecture().base_prefix());
  }
  std::ranges::move(HeadTensors(model), std::back_inserter(tensors));
  if (model.ends_in_module_head()) RefuseHeadsOfTransformers(files);
  return files;
}

}  // namespace

std::string ExportPublishedFolder(const ExportedModel& model, bool as_adapter,
                                  const std::filesystem::path& folder, const Notice& notice) {
  try {
    AtomicFolder output(folder);
    FolderFiles files = as_adapter ? GatherAdapter(model, notice) : GatherFolder(model, notice);
    const ModelCard card = MakeModelCard(model, files, output.name());
    files.texts["README.md"] = card.markdown;
    for (const auto& [name, contents] : files.settings)
      files.texts[name] = DumpJson(contents, 2) + '\n';
    for (const auto& [name, text] : files.texts) output.Add(name).Append(text);
    for (const auto& [name, tensors] : files.tensors)
      AppendSafetensors(output.Add(name), tensors, {{"format", "pt"}});
    output.Commit();
    return card.python;
  } catch (const std::filesystem::filesystem_error& error) {
    Fail("{}: cannot write: {}", folder.string(), error.code().message());
  } catch (const Json::exception& error) {
    Fail("the model's copy of its published settings is damaged: {}", error.what());
  }
}

}  // namespace paddle_lite
