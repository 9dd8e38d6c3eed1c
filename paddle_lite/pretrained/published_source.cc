#include "paddle_lite/pretrained/published_source.h"

#include <algorithm>

#include "paddle_lite/pretrained/chat_formats.h"

namespace paddle_lite {

void RecordSourceFiles(const ModelFolder& folder, bool is_language_model, PublishedSource& source) {
  const auto record = [&](const std::string& name) {
    if (!folder.Has(name)) return;
    PublishedFile& file = *source.add_file();
    file.set_name(name);
    file.set_contents(
        name == kChatTemplateFile
            ? folder.ReadText(name)
            : folder.WithJson(name, [](const nlohmann::json& all) { return all.dump(); }));
  };
  for (const char* name : {"config.json", "tokenizer_config.json", "special_tokens_map.json"})
    record(name);
  if (!is_language_model) return;
  record(kGenerationFile);
  record(kChatTemplateFile);
}

const PublishedFile* FindSourceFile(const PublishedSource& source, std::string_view name) {
  const auto found = std::ranges::find(source.file(), name, &PublishedFile::name);
  return found == source.file().end() ? nullptr : &*found;
}

std::string HubNameOf(const std::filesystem::path& folder) {
  constexpr std::string_view kPrefix = "models--";
  const std::filesystem::path snapshots = (folder / "").parent_path().parent_path();
  std::string name = snapshots.parent_path().filename();
  if (snapshots.filename() != "snapshots" || !name.starts_with(kPrefix)) return "";
  name.erase(0, kPrefix.size());
  if (const size_t at = name.find("--"); at != std::string::npos) name.replace(at, 2, "/");
  return name;
}

}  // namespace paddle_lite
