#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace paddle_lite {

// The bytes that this process may use: the machine's memory and swap, or less if its container or
// `ulimit -v` says so.
int64_t UsableMemory();

// The limit of the control group mounted at `folder`, version 1 or 2.
std::optional<int64_t> ReadMemoryLimit(const std::filesystem::path& folder);

// "512 bytes", "1.5 GiB"
std::string FormatBytes(double bytes);

}  // namespace paddle_lite
