// An exported folder is gathered in memory first, so that a refusal leaves nothing behind.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// Each is by the file's path within the folder.
struct FolderFiles {
  std::map<std::string, nlohmann::json> settings;
  std::map<std::string, std::string> texts;
  std::map<std::string, NamedTensors> tensors;
};

// Adds a chat_format.prototxt if the data layer has another format than the source's template.
void KeepOwnChatFormat(const Node& input, const PublishedSource& source, FolderFiles& files);

// Writes what `gather` returns. The folder must be new or empty.
void WriteNewFolder(const std::filesystem::path& folder,
                    const std::function<FolderFiles()>& gather);

}  // namespace paddle_lite
