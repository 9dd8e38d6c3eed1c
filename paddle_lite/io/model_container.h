// What makes a safetensors file a model file: its version and its checksum. docs/format.md
// describes the format.

#pragma once

#include <filesystem>
#include <string_view>

#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

// Version 2 adds the `word_rules` tensors, version 3 quantised weights, and version 4 the
// `name_rules` tensors. A file is written with the lowest version that has all that it needs.
inline constexpr int kFormatVersion = 4;

// The keys in the safetensors metadata.
inline constexpr const char* kVersionKey = "paddle_lite.format_version";
inline constexpr const char* kConfigKey = "paddle_lite.config";
inline constexpr const char* kChecksumKey = "paddle_lite.checksum";
inline constexpr const char* kExportedKey = "paddle_lite.exported";
inline constexpr const char* kIndexVersionKey = "paddle_lite.index_version";  // Only in an index.
inline constexpr const char* kThresholdTensor = "decision/threshold";
inline constexpr const char* kCentersTensor = "decision/centers";
inline constexpr const char* kNoveltiesTensor = "decision/novelties";

// The checksum covers the whole file, and is computed with these zeros in place of its own digits.
inline constexpr std::string_view kBlankChecksum = "0000000000000000";

// A quantised weight is two tensors. The name of the one with its scales ends in this.
inline constexpr const char* kScalesSuffix = "_scales";

// The offset of the checksum's digits in the file, or one past the header if it has none.
size_t FindChecksum(std::string_view header);

// Verifies the version and the checksum, unless the file is bare weights, which have neither. Then
// reads what is not a weight into memory, because vocabularies and JSON are used as plain bytes.
Safetensors CheckedModelContainer(Safetensors file);

inline Safetensors OpenModelContainer(const std::filesystem::path& path) {
  return CheckedModelContainer(Safetensors::OpenOnDisk(path));
}

}  // namespace paddle_lite
