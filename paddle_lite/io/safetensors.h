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

// A safetensors file whose header has been checked against its size.
struct Safetensors {
  // Reads the whole file into memory, which the tensors share.
  static Safetensors Open(const std::filesystem::path& path);
  // Reads only the header. The tensors stay on disk, and so may be larger than memory.
  static Safetensors OpenOnDisk(const std::filesystem::path& path);
  // Views bytes that the caller keeps alive. Errors call them `name`.
  static Safetensors View(std::string_view bytes, std::string name);

  // Reads the rest of a file that was opened on disk, on up to `threads` threads.
  Safetensors InMemory(int threads = 1) &&;
  std::vector<std::string> Names() const;

  std::string path;
  std::string_view bytes;  // The whole file or, if its tensors stay on disk, only the header.
  Metadata metadata;
  std::map<std::string, Tensor> tensors;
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

}  // namespace paddle_lite
