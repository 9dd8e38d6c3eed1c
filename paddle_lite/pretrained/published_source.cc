#include "paddle_lite/pretrained/published_source.h"

#include <algorithm>

#include "base/json.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/pretrained/chat_formats.h"

namespace paddle_lite {
namespace {

// Labels, prompts and tokens are users' text, which may look like anything.
bool HoldsUsersText(std::string_view key) {
  return key.find("label") != std::string_view::npos || key.starts_with("prompts") ||
         key.ends_with("_token") || key.find("_tokens") != std::string_view::npos ||
         key == "chat_template";
}

// The libraries note where they found a file under keys such as _name_or_path and vocab_file, and
// fill these in anew whenever they load a folder.
bool IsNoteOfPath(std::string_view key, const Json& value) {
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  const bool is_absolute = text.starts_with('/') || text.starts_with("~/") ||
                           text.starts_with("\\\\") || text.find(":\\") == 1;
  return key == "file" || key.ends_with("_path") || key.ends_with("_file") ||
         key.ends_with("_dir") || (is_absolute && text.size() > 1 && !HoldsUsersText(key));
}

void RemoveNotesOfPaths(Json& settings) {
  for (auto entry = settings.begin(); entry != settings.end();) {
    const std::string key = settings.is_object() ? entry.key() : "";
    if (IsNoteOfPath(key, *entry)) {
      entry = settings.erase(entry);
      continue;
    }
    if (entry->is_structured() && !HoldsUsersText(key)) RemoveNotesOfPaths(*entry);
    ++entry;
  }
}

}  // namespace

std::string WithoutLocalFolders(const std::string& model) {
  if (!model.starts_with('/') && !model.starts_with('.')) return model;
  return "./" + std::filesystem::path(model).filename().string();
}

void RemoveLocalPaths(PublishedSource& source) {
  if (source.has_name()) source.set_name(WithoutLocalFolders(source.name()));
  for (PublishedFile& file : *source.mutable_file()) {
    if (!file.name().ends_with(".json")) continue;
    Json settings = TryParseJson(file.contents());
    if (!settings.is_object()) continue;  // An export will report the damage.
    RemoveNotesOfPaths(settings);
    file.set_contents(settings.dump());
  }
}

void RecordSourceFile(const ModelFolder& folder, const std::string& name, PublishedSource& source) {
  auto& files = *source.mutable_file();
  const auto earlier = std::ranges::find(files, name, &PublishedFile::name);
  if (earlier != files.end()) files.erase(earlier);
  if (!folder.Has(name)) return;
  PublishedFile& file = *source.add_file();
  file.set_name(name);
  file.set_contents(name == kChatTemplateFile
                        ? folder.ReadText(name)
                        : folder.WithJson(name, [](const Json& all) { return all.dump(); }));
}

void RecordSourceFiles(const ModelFolder& folder, bool is_language_model, PublishedSource& source) {
  for (const char* name : {kConfigFile, "tokenizer_config.json", "special_tokens_map.json"})
    RecordSourceFile(folder, name, source);
  if (!is_language_model) return;
  RecordSourceFile(folder, kGenerationFile, source);
  RecordSourceFile(folder, kChatTemplateFile, source);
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
