#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/io/tensor.h"

namespace paddle_lite {

using Metadata = std::map<std::string, std::string>;
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

// A mapped safetensors file whose header has been checked against its size.
struct Safetensors {
  static Safetensors Open(const std::filesystem::path& path);
  // Of bytes that the caller keeps alive, and so without an owner. Errors name them `name`.
  static Safetensors View(std::string_view bytes, std::string name);

  std::vector<std::string> Names() const;

  std::string path;
  std::string_view bytes;  // Of the whole file.
  Metadata metadata;
  std::map<std::string, Tensor> tensors;
  std::shared_ptr<const void> owner;
};

// All that comes before the data of `tensors`, which follows in their order. Only their types and
// shapes are read. Its length is a multiple of 64, so the first tensor is aligned.
std::string SafetensorsHeader(const NamedTensors& tensors, const Metadata& metadata);

void WriteSafetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                      const Metadata& metadata = {});

}  // namespace paddle_lite
