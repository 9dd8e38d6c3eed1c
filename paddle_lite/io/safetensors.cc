#include "paddle_lite/io/safetensors.h"

#include <algorithm>
#include <cstring>

#include "base/json.h"
#include "base/portable.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/random_access_file.h"

namespace paddle_lite {
namespace {

constexpr size_t kLengthBytes = 8;
constexpr std::string_view kMetadataKey = "__metadata__";

std::vector<int64_t> ParseWholeNumbers(const Json& entry, const char* key) {
  const auto found = entry.find(key);
  Require(found != entry.end() && found->is_array(), "expected a list \"{}\"", key);
  Require(found->size() <= kMaxAxes, "\"{}\" may have at most {} numbers", key, kMaxAxes);
  std::vector<int64_t> numbers;
  for (const Json& number : *found) {
    Require(number.is_number_unsigned() && number.get<uint64_t>() <= INT64_MAX,
            "expected whole numbers in \"{}\"", key);
    numbers.push_back(number.get<int64_t>());
  }
  return numbers;
}

// The tensors' data takes `data_bytes` bytes of the file, from `data_start` on.
Tensor ParseTensor(const Json& entry, int64_t data_start, int64_t data_bytes) {
  const auto dtype = entry.find("dtype");
  Require(dtype != entry.end() && dtype->is_string(), "expected a \"dtype\"");
  const auto type = ParseElementType(dtype->get<std::string>());
  Require(type.has_value(),
          "cannot read the type {}; expected floats or integers such as F32 or I64",
          dtype->get<std::string>());
  Tensor tensor{*type, ParseWholeNumbers(entry, "shape")};
  const std::vector<int64_t> offsets = ParseWholeNumbers(entry, "data_offsets");
  Require(offsets.size() == 2 && offsets[1] - offsets[0] == tensor.bytes(),
          "{} {} takes {} bytes, but data_offsets is {}", ToString(*type), ToString(tensor.shape),
          tensor.bytes(), ToString(offsets));
  Require(offsets[1] <= data_bytes, "the file is cut short: its data ends {} bytes too early",
          offsets[1] - data_bytes);
  tensor.file_offset = data_start + offsets[0];
  return tensor;
}

// `file.bytes` has to hold the header, or else as much of it as the file has.
void ParseSafetensors(Safetensors& file, int64_t file_size) {
  Require(!file.bytes.starts_with("PK\x03\x04"),
          "expected a safetensors file, got a zip archive such as torch.save writes; use "
          "safetensors.torch.save_file");
  Require(!file.bytes.starts_with("\x1f\x8b\x08") || file.bytes.find('{') == kLengthBytes,
          "expected a safetensors file, got gzip data; unpack it first");
  Require(file.bytes.size() > kLengthBytes, "the file is cut short: it has {} bytes",
          file.bytes.size());
  uint64_t length = 0;
  std::memcpy(&length, file.bytes.data(), kLengthBytes);
  Require(file.bytes[kLengthBytes] == '{',
          "not a safetensors file, or a damaged one: it does not start with a header");
  Require(length <= kMaxHeaderBytes, "a header may have at most {} bytes, and this one claims {}",
          kMaxHeaderBytes, length);
  Require(kLengthBytes + length <= file.bytes.size(),
          "the file is cut short: it has {} bytes, and its header alone takes {}",
          file.bytes.size(), length);

  const Json header = TryParseJson(file.bytes.substr(kLengthBytes, length));
  Require(header.is_object(), "the header is damaged: it is not valid JSON");
  const auto data_start = static_cast<int64_t>(kLengthBytes + length);
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadataKey) {
      for (const auto& [key, value] : entry.items()) {
        if (value.is_string()) file.metadata[key] = value.get<std::string>();
      }
      continue;
    }
    file.tensors[name] = AtPlace("tensor \"" + name + '"', [&] {
      return ParseTensor(entry, data_start, file_size - data_start);
    });
  }
}

Safetensors Parsed(Safetensors file, int64_t file_size) {
  AtPlace(file.path, [&] { ParseSafetensors(file, file_size); });
  return file;
}

// If the header's stated length is over the limit, this reads just enough to identify the file.
std::string ReadSafetensorsHeader(const RandomAccessFile& file) {
  const auto read = [&file](uint64_t count) {
    std::string bytes(std::min<uint64_t>(count, file.size()), '\0');
    file.Read(0, bytes);
    return bytes;
  };
  uint64_t length = 0;
  const std::string digits = read(kLengthBytes);
  std::memcpy(&length, digits.data(), digits.size());
  return read(kLengthBytes + (length == 0 || length > kMaxHeaderBytes ? 1 : length));
}

}  // namespace

Safetensors Safetensors::OpenOnDisk(const std::filesystem::path& path) {
  const auto disk = std::make_shared<const RandomAccessFile>(path);
  const auto header = std::make_shared<const std::string>(ReadSafetensorsHeader(*disk));
  Safetensors opened = Parsed(
      {.path = path.string(), .bytes = *header, .owner = header, .file = disk}, disk->size());
  for (auto& [name, tensor] : opened.tensors) tensor.file = disk;
  return opened;
}

Safetensors Safetensors::Open(const std::filesystem::path& path) {
  const auto whole = std::make_shared<const WholeFile>(path);
  return View(whole->bytes(), path.string(), whole);
}

Safetensors Safetensors::View(std::string_view bytes, std::string name,
                              const std::shared_ptr<const void>& keeper) {
  Safetensors viewed =
      Parsed({.path = std::move(name), .bytes = bytes, .owner = keeper}, std::ssize(bytes));
  for (auto& [key, tensor] : viewed.tensors)
    tensor = {tensor.type, tensor.shape, bytes.data() + tensor.file_offset, keeper};
  return viewed;
}

std::vector<std::string> Safetensors::Names() const {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) names.push_back(name);
  return names;
}

std::string SafetensorsHeader(const NamedTensors& tensors, const Metadata& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header[kMetadataKey] = metadata;
  int64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    Require(!header.contains(name) && name != kMetadataKey, "cannot write two tensors named \"{}\"",
            name);
    Require(tensor.shape.size() <= kMaxAxes,
            "cannot write the tensor \"{}\": it has {} axes, and a file may have at most {}", name,
            tensor.shape.size(), kMaxAxes);
    header[name] = {{"dtype", ToString(tensor.type)},
                    {"shape", tensor.shape},
                    {"data_offsets", {offset, offset + tensor.bytes()}}};
    offset += tensor.bytes();
  }
  std::string bytes = std::string(kLengthBytes, '\0') + header.dump();
  bytes.resize(RoundUp(std::ssize(bytes), 64), ' ');
  const uint64_t length = bytes.size() - kLengthBytes;
  Require(length <= kMaxHeaderBytes, "cannot write a header of {} bytes; the limit is {}", length,
          kMaxHeaderBytes);
  AtPlace(fmt::format("cannot write a header for {} tensors", tensors.size()),
          [&] { ParseJson(std::string_view(bytes).substr(kLengthBytes)); });  // As a reader will.
  std::memcpy(bytes.data(), &length, kLengthBytes);
  return bytes;
}

void AppendSafetensors(AtomicFile& file, const NamedTensors& tensors, const Metadata& metadata) {
  file.Append(SafetensorsHeader(tensors, metadata));
  for (const auto& [name, tensor] : tensors) file.Append(tensor.InMemory().view());
}

void WriteSafetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                      const Metadata& metadata) {
  AtomicFile file(path);
  AppendSafetensors(file, tensors, metadata);
  file.Commit();
}

}  // namespace paddle_lite
