#pragma once

#include <filesystem>

#include "paddle_lite/files/tensor.h"

namespace paddle_lite {

// Reads the format that MNIST comes in, gzipped or not.
Tensor ReadIdx(const std::filesystem::path& path);

}  // namespace paddle_lite
