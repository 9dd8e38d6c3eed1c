#include "paddle_lite/model/saved_work.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/check.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/random_access_file.h"
#include "paddle_lite/io/sqlite.h"
#include "paddle_lite/model/model_file.h"

namespace paddle_lite {
namespace {

std::optional<Safetensors> OpenIfSafetensors(const std::filesystem::path& path) {
  try {
    return Safetensors::OpenOnDisk(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Predictions are safetensors files too, but have no metadata, and tensors named after layers.
SavedWork FindSavedWork(const std::filesystem::path& path) {
  std::error_code absent;
  if (!is_regular_file(path, absent) || is_empty(path, absent)) return SavedWork::kNone;
  if (IsDatabase(path)) return SavedWork::kStore;
  const std::optional<Safetensors> file = OpenIfSafetensors(path);
  if (!file) return FileEnding(path) == ".prototxt" ? SavedWork::kConfig : SavedWork::kNone;
  const std::vector<std::string> names = file->Names();
  if (file->metadata.contains(kIndexVersionKey)) return SavedWork::kIndex;
  if (file->metadata.contains(kExportedKey)) return SavedWork::kExportedModel;
  if (std::ranges::any_of(names, BelongsToCheckpoint)) return SavedWork::kCheckpoint;
  if (file->metadata.contains(kConfigKey)) return SavedWork::kModel;
  const auto is_weight = [](const std::string& name) {
    return name.find(".weight") != std::string::npos;
  };
  return !file->metadata.empty() || std::ranges::any_of(names, is_weight) ? SavedWork::kWeights
                                                                          : SavedWork::kNone;
}

}  // namespace

void RequireNoOtherWork(const std::filesystem::path& path, SavedWork replaceable,
                        std::string_view advice) {
  constexpr std::array kDescriptions = {
      // As in the enum.
      "",         "a model",  "a model", "a checkpoint", "a model's weights",
      "an index", "a config", "a store"};
  const SavedWork work = FindSavedWork(path);
  Require(work == SavedWork::kNone || work == replaceable,
          "{}: the file holds {}, which this output would replace; {}", path.string(),
          kDescriptions.at(static_cast<size_t>(work)), advice);
}

bool HoldsOtherText(const std::filesystem::path& path, std::string_view text) {
  std::error_code absent;
  if (!is_regular_file(path, absent) || is_empty(path, absent)) return false;
  return file_size(path, absent) != text.size() || WholeFile(path).bytes() != text;
}

}  // namespace paddle_lite
