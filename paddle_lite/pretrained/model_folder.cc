#include "paddle_lite/pretrained/model_folder.h"

#include <algorithm>
#include <set>

#include "paddle_lite/io/input_file.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/safetensors.h"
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

void RequireInsideFolder(const std::filesystem::path& name) {
  Require(name.is_relative() && std::ranges::count(name, "..") == 0,
          "expected a name inside the model's folder, got \"{}\"", name.string());
}

}  // namespace

bool ModelFolder::Has(const std::string& name) const {
  std::error_code absent;
  return std::filesystem::is_regular_file(path_ / name, absent);
}

std::string ModelFolder::ReadText(const std::string& name) const {
  std::string text;
  InputFile(path_ / name).Append(kMaxHeaderBytes + 1, text);
  Require(std::ssize(text) <= kMaxHeaderBytes, "{}: the file may have at most {} bytes",
          PathOf(name), kMaxHeaderBytes);
  return text;
}

TensorMap ModelFolder::ReadTensors() const {
  constexpr const char* kIndex = "model.safetensors.index.json";
  if (Has(kWeightsFile)) return Safetensors::OpenOnDisk(path_ / kWeightsFile).tensors;
  Require(Has(kIndex) || !(Has("pytorch_model.bin") || Has("pytorch_model.bin.index.json")),
          "{}: the weights are only in pytorch_model.bin, a pickle, which paddle_lite does not "
          "read; load the model in transformers and call save_pretrained to get {}",
          path_.string(), kWeightsFile);
  Require(Has(kIndex), "{}: expected the weights in {}, or in shards that {} lists", path_.string(),
          kWeightsFile, kIndex);

  const std::set<std::string> shards = WithJson(kIndex, [](const Json& index) {
    std::set<std::string> names;
    for (const Json& name : index.at("weight_map")) {
      RequireInsideFolder(name.get<std::string>());
      names.insert(name.get<std::string>());
    }
    return names;
  });
  TensorMap tensors;
  for (const std::string& shard : shards) {
    TensorMap part = Safetensors::OpenOnDisk(path_ / shard).tensors;
    tensors.merge(part);
    if (!part.empty())
      Fail("{}: tensor \"{}\" is also in another shard", PathOf(shard), part.begin()->first);
  }
  return tensors;
}

ModelFolder ModelFolder::Subfolder(const std::string& name) const {
  RequireInsideFolder(name);
  return ModelFolder(path_ / name);
}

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
  file.set_contents(name.ends_with(".jinja")
                        ? folder.ReadText(name)
                        : folder.WithJson(name, [](const Json& all) { return all.dump(); }));
}

void RecordSourceFiles(const ModelFolder& folder, bool is_language_model, PublishedSource& source) {
  for (const char* name : {kConfigFile, "tokenizer_config.json", "special_tokens_map.json"})
    RecordSourceFile(folder, name, source);
  if (!is_language_model) return;
  for (const char* name :
       {kGenerationFile, kChatTemplateFile, kToolTemplateFile, kProcessorTemplateFile})
    RecordSourceFile(folder, name, source);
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
