#pragma once

#include <filesystem>

#include "paddle_lite/io/input_file.h"
#include "paddle_lite/io/tensor.h"

namespace paddle_lite {

// Reads IDX, the format of MNIST, gzipped or not.
Tensor ReadIdx(const std::filesystem::path& path);

// Reads the rest of a file into `tensor`, whose type and shape its header gave.
void ReadElements(InputFile& file, bool big_endian, Tensor& tensor);

}  // namespace paddle_lite
