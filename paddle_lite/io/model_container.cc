#include "paddle_lite/io/model_container.h"

#include <algorithm>

#include "base/check.h"
#include "paddle_lite/io/checksum.h"
#include "paddle_lite/io/random_access_file.h"

namespace paddle_lite {
namespace {

bool ChecksumMatches(const Safetensors& file) {
  const size_t at = FindChecksum(file.bytes);
  if (at + kBlankChecksum.size() > file.bytes.size()) return false;
  Checksum checksum;
  checksum.Add(file.bytes.substr(0, at));
  checksum.Add(kBlankChecksum);
  checksum.Add(file.bytes.substr(at + kBlankChecksum.size()));
  // If the tensors are on disk, `bytes` was only the header.
  constexpr int64_t kPieceBytes = 256 << 10;
  std::string piece;
  for (int64_t offset = std::ssize(file.bytes); file.file && offset < file.file->size();
       offset += kPieceBytes) {
    piece.resize(std::min(kPieceBytes, file.file->size() - offset));
    file.file->Read(offset, piece);
    checksum.Add(piece);
  }
  return file.bytes.substr(at).starts_with(checksum.Digits());
}

void CheckVersionAndChecksum(const Safetensors& file) {
  // Either key marks the file as a model file, so that damage to one key cannot make it look like
  // bare weights, which have no checksum.
  const auto found = file.metadata.find(kVersionKey);
  if (found == file.metadata.end() && !file.metadata.contains(kChecksumKey)) return;
  if (found != file.metadata.end()) {
    const std::string& version = found->second;
    Require(
        version.size() == 1 && version[0] >= '1' && version[0] <= '0' + kFormatVersion,
        "{}: the file has format version {}, and this paddle_lite reads up to version {}; use a "
        "newer one",
        file.path, version, kFormatVersion);
  }
  Require(ChecksumMatches(file),
          "{}: the file is damaged, or was edited: its checksum does not match", file.path);
}

}  // namespace

size_t FindChecksum(std::string_view header) {
  const std::string lead = fmt::format("\"{}\":\"", kChecksumKey);
  return std::min(header.find(lead), header.size()) + lead.size();
}

Safetensors CheckedModelContainer(Safetensors file) {
  CheckVersionAndChecksum(file);
  if (!file.file) return file;
  int64_t bytes = 0;
  for (auto& [name, tensor] : file.tensors) {
    if (IsFloat(tensor.type) || file.tensors.contains(name + kScalesSuffix)) continue;
    bytes += tensor.bytes();
    Require(bytes <= file.file->size(), "{}: the header is damaged: its tensors overlap",
            file.path);
    tensor = tensor.InMemory();
  }
  return file;
}

}  // namespace paddle_lite
