// Keeps an output from replacing what took work to make.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace paddle_lite {

enum class SavedWork : uint8_t {
  kNone,  // No file, or one such as predictions.
  kModel,
  kExportedModel,  // From Model::ExportCopy.
  kCheckpoint,
  kWeights,  // Bare weights, or a published model's.
  kIndex,
  kConfig,
  kStore,  // Or any other database.
};

// Throws if the file holds work of another kind than `replaceable`. `advice` ends the message.
void RequireNoOtherWork(const std::filesystem::path& path, SavedWork replaceable,
                        std::string_view advice = "write to another path, or remove it first");

// Whether the file exists, and holds something other than `text`.
bool HoldsOtherText(const std::filesystem::path& path, std::string_view text);

}  // namespace paddle_lite
