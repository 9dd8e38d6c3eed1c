// The pieces that drafted configs are written with.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// As a string of prototxt. Unlike protobuf's own printer, it leaves UTF-8 readable.
std::string Quoted(std::string_view text);

// One line.
std::string Comment(std::string_view indent, const std::string& text);

// The line for a config that lies in `folder`.
std::string TrainDataBlock(const std::vector<std::filesystem::path>& files,
                           const std::filesystem::path& folder, const DataConfig& options);

}  // namespace paddle_lite
