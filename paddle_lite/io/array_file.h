// Files that hold one array of numbers.
#pragma once

#include <filesystem>

#include "paddle_lite/io/tensor.h"

namespace paddle_lite {

// Reads IDX, the format of MNIST, gzipped or not.
Tensor ReadIdx(const std::filesystem::path& path);

// Reads a NumPy array of numbers, gzipped or not, little- or big-endian, in C or Fortran order.
Tensor ReadNpy(const std::filesystem::path& path);

void WriteNpy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace paddle_lite
