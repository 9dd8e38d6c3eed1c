// Saving and loading an index. docs/format.md describes the file.
#pragma once

#include <filesystem>
#include <functional>

#include "paddle_lite/search/index_state.h"

namespace paddle_lite {

// Each of these does what api/search.h says of Load, Save and Update.
SharedIndex LoadIndex(const SharedModel& model, const std::filesystem::path& path);
void SaveIndex(const IndexState& index, const std::filesystem::path& path);
// `loaded`, if it is given, came from that file, and spares reading it again unless it has changed.
SharedIndex UpdateIndex(const SharedModel& model, const std::filesystem::path& path,
                        const std::function<SharedIndex(const SharedIndex&)>& change,
                        const SharedIndex& loaded = nullptr);

}  // namespace paddle_lite
