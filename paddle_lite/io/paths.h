// Small helpers for the paths of users' files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace paddle_lite {

// Throws "path: cannot <action>: <what errno says>".
[[noreturn]] void FailOnFile(const std::filesystem::path& path, std::string_view action);

// The ending in lower case, with its dot, looking past a final ".gz".
std::string FileEnding(const std::filesystem::path& path);

}  // namespace paddle_lite
