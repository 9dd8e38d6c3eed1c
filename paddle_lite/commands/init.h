#pragma once

#include <filesystem>
#include <string>

#include "paddle_lite/types/run_options.h"
#include "proto/requests/train.pb.h"

namespace paddle_lite {

// The config for a table, which is to be saved as `path`.
std::string DraftConfigFor(const schema::Drafting& drafting, const std::string& data,
                           const std::filesystem::path& path, const RunOptions& run);

}  // namespace paddle_lite
