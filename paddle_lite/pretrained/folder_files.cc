#include "paddle_lite/pretrained/folder_files.h"

#include "base/json.h"
#include "paddle_lite/io/atomic_folder.h"
#include "paddle_lite/pretrained/model_card.h"

namespace paddle_lite {

std::string WriteNewFolder(const ExportedModel& model, const std::filesystem::path& folder,
                           const std::function<FolderFiles()>& gather) {
  try {
    AtomicFolder output(folder);
    FolderFiles files = gather();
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
