#include "paddle_lite/io/safetensors.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "math/check.h"
#include "math/portable.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/mapped_file.h"

namespace paddle_lite {
namespace {

constexpr size_t kLengthBytes = 8;
constexpr std::string_view kMetadataKey = "__metadata__";

std::vector<int64_t> ParseWholeNumbers(const nlohmann::json& entry, const char* key) {
  const auto found = entry.find(key);
  Require(found != entry.end() && found->is_array(), "expected a list \"{}\"", key);
  Require(found->size() <= kMaxAxes, "\"{}\" may have at most {} numbers", key, kMaxAxes);
  std::vector<int64_t> numbers;
  for (const nlohmann::json& number : *found) {
    Require(number.is_number_unsigned() && number.get<uint64_t>() <= INT64_MAX,
            "expected whole numbers in \"{}\"", key);
    numbers.push_back(number.get<int64_t>());
  }
  return numbers;
}

Tensor ParseTensor(const nlohmann::json& entry, std::string_view data) {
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
  Require(offsets[1] <= std::ssize(data), "the file is cut short: its data ends {} bytes too early",
          offsets[1] - std::ssize(data));
  tensor.data = data.data() + offsets[0];
  return tensor;
}

void ParseSafetensors(Safetensors& file) {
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

  CheckJsonLimits(file.bytes.substr(kLengthBytes, length));
  const auto header =
      nlohmann::json::parse(file.bytes.substr(kLengthBytes, length), nullptr, false);
  Require(header.is_object(), "the header is damaged: it is not valid JSON");
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadataKey) {
      for (const auto& [key, value] : entry.items()) {
        if (value.is_string()) file.metadata[key] = value.get<std::string>();
      }
      continue;
    }
    try {
      Tensor& tensor = file.tensors[name] =
          ParseTensor(entry, file.bytes.substr(kLengthBytes + length));
      tensor.owner = file.owner;
    } catch (const Error& error) {
      Fail("tensor \"{}\": {}", name, error.what());
    }
  }
}

Safetensors Parsed(Safetensors file) {
  try {
    ParseSafetensors(file);
  } catch (const Error& error) {
    Fail("{}: {}", file.path, error.what());
  }
  return file;
}

}  // namespace

Safetensors Safetensors::Open(const std::filesystem::path& path) {
  const auto mapped = std::make_shared<MappedFile>(path);
  return Parsed({.path = path.string(), .bytes = mapped->bytes(), .owner = mapped});
}

Safetensors Safetensors::View(std::string_view bytes, std::string name) {
  return Parsed({.path = std::move(name), .bytes = bytes});
}

std::vector<std::string> Safetensors::Names() const {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) names.push_back(name);
  return names;
}

std::string SafetensorsHeader(const NamedTensors& tensors, const Metadata& metadata) {
  nlohmann::json header = nlohmann::json::object();
  if (!metadata.empty()) header[kMetadataKey] = metadata;
  int64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    Require(!header.contains(name) && name != kMetadataKey, "cannot write two tensors named \"{}\"",
            name);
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
  std::memcpy(bytes.data(), &length, kLengthBytes);
  return bytes;
}

void WriteSafetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                      const Metadata& metadata) {
  AtomicFile file(path);
  file.Append(SafetensorsHeader(tensors, metadata));
  for (const auto& [name, tensor] : tensors) {
    file.Append({tensor.data, static_cast<size_t>(tensor.bytes())});
  }
  file.Commit();
}

}  // namespace paddle_lite
