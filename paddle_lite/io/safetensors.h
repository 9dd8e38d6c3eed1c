#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/check.h"
#include "paddle_lite/io/tensor.h"

namespace paddle_lite {

using Metadata = std::map<std::string, std::string>;
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

// A safetensors file whose header has been checked against its size.
struct Safetensors {
  // Reads the whole file into memory, which the tensors share.
  static Safetensors Open(const std::filesystem::path& path);
  // Reads only the header. The tensors stay on disk, and so may be larger than memory.
  static Safetensors OpenOnDisk(const std::filesystem::path& path);
  // Views bytes that `keeper`, or else the caller, keeps alive. Errors call them `name`.
  static Safetensors View(std::string_view bytes, std::string name,
                          const std::shared_ptr<const void>& keeper = nullptr);

  std::vector<std::string> Names() const;

  std::string path;
  std::string_view bytes;  // The whole file or, if its tensors stay on disk, only the header.
  Metadata metadata;
  TensorMap tensors;
  std::shared_ptr<const void> owner;             // Keeps `bytes` alive.
  std::shared_ptr<const RandomAccessFile> file;  // Set only if the tensors stay on disk.
};

// The header of a file that holds `tensors` in their order. Only their types and shapes are used.
// Its length is a multiple of 64, so the first tensor is aligned. Throws rather than make a header
// that Safetensors::Open would refuse.
std::string SafetensorsHeader(const NamedTensors& tensors, const Metadata& metadata);

class AtomicFile;
// Appends the whole of a safetensors file to an empty `file`, and leaves committing to the caller.
void AppendSafetensors(AtomicFile& file, const NamedTensors& tensors, const Metadata& metadata);
void WriteSafetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                      const Metadata& metadata = {});

// Lists of floats or of 32-bit integers, as tensors.
template <typename T>
  requires std::is_same_v<T, float> || std::is_same_v<T, int32_t>
inline constexpr ElementType kElementTypeOf =
    std::is_same_v<T, float> ? ElementType::kF32 : ElementType::kI32;

template <typename T>
Tensor ViewAsTensor(const std::vector<T>& values) {
  return {kElementTypeOf<T>, {std::ssize(values)}, reinterpret_cast<const char*>(values.data())};
}

// Empty if the file has no such tensor.
template <typename T>
std::vector<T> ReadVector(const Safetensors& file, const std::string& name) {
  const auto found = file.tensors.find(name);
  if (found == file.tensors.end()) return {};
  const Tensor& tensor = found->second;
  Require(tensor.type == kElementTypeOf<T>, "tensor \"{}\" should be {}, got {}", name,
          ToString(kElementTypeOf<T>), ToString(tensor.type));
  std::vector<T> values(tensor.size());
  if (!values.empty()) tensor.Read(0, tensor.size(), values.data());
  return values;
}

}  // namespace paddle_lite
