#include "paddle_lite/io/array_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "base/check.h"
#include "base/portable.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/input_file.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// The header is two zero bytes, a type code, the number of axes, and then each axis's size. Every
// number in the file is big-endian.
Tensor ReadIdxHeader(InputFile& file) {
  using enum ElementType;
  static const std::map<char, ElementType> kTypes = {{0x08, kU8},  {0x09, kI8},  {0x0B, kI16},
                                                     {0x0C, kI32}, {0x0D, kF32}, {0x0E, kF64}};
  std::string magic;
  Require(file.Append(4, magic) == 4 && magic[0] == 0 && magic[1] == 0 &&
              kTypes.contains(magic[2]) && magic[3] != 0,
          "{}: expected an IDX file, or an ending such as .csv, .npy or .safetensors; this file {}",
          file.name(), magic.empty() ? "is empty" : "is neither");
  Tensor tensor{kTypes.at(magic[2]), Shape(static_cast<uint8_t>(magic[3]))};
  for (int64_t& size : tensor.shape) {
    std::string digits;
    Require(file.Append(4, digits) == 4, "{}: the file is cut short inside its header",
            file.name());
    for (const char digit : digits) size = size * 256 + static_cast<uint8_t>(digit);
  }
  return tensor;
}

// Reads the rest of a file into `tensor`, whose type and shape its header gave.
void ReadElements(InputFile& file, bool big_endian, Tensor& tensor) {
  AtPlace(file.name(), [&] {
    Require(std::ssize(tensor.shape) <= kMaxAxes, "a tensor may have at most {} axes", kMaxAxes);
    ElementCount(tensor.shape);
  });
  file.RequireRoomFor(tensor.bytes());
  std::string data;
  const auto got = static_cast<int64_t>(file.Append(tensor.bytes() + 1, data));
  if (got < tensor.bytes()) {
    Fail("{}: sample {}: the file is cut short; its header says {} samples", file.name(),
         got / (tensor.bytes() / tensor.shape[0]), tensor.shape[0]);
  }
  Require(got == tensor.bytes(), "{}: there is more data than the {} samples that its header says",
          file.name(), tensor.shape[0]);
  if (const int64_t size = SizeOf(tensor.type); big_endian && size > 1) {
    for (auto element = data.begin(); element != data.end(); element += size) {
      std::reverse(element, element + size);
    }
  }
  tensor = OwningTensor(tensor.type, tensor.shape, std::move(data));
}

constexpr std::string_view kNpyMagic = "\x93NUMPY";

const std::map<std::string, ElementType, std::less<>>& NpyTypes() {
  using enum ElementType;
  static const std::map<std::string, ElementType, std::less<>> kTypes = {
      {"f2", kF16}, {"f4", kF32}, {"f8", kF64}, {"b1", kBool}, {"u1", kU8}, {"i1", kI8},
      {"u2", kU16}, {"i2", kI16}, {"u4", kU32}, {"i4", kI32},  {"i8", kI64}};
  return kTypes;
}

// After the magic come a version, the header's length, and the header: a Python dict, such as
// {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
std::string ReadNpyHeader(InputFile& file) {
  constexpr uint32_t kMaxNpyHeader = 1 << 16;
  std::string start;
  Require(file.Append(kNpyMagic.size() + 2, start) == kNpyMagic.size() + 2 &&
              start.starts_with(kNpyMagic),
          "{}: not a .npy file: it does not start as numpy.save starts one", file.name());
  std::string digits;
  file.Append(start[kNpyMagic.size()] == 1 ? 2 : 4, digits);
  uint32_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  std::string header;
  Require(length <= kMaxNpyHeader && file.Append(length, header) == length,
          "{}: the header is damaged or cut short", file.name());
  std::erase(header, ' ');
  return header;
}

std::string_view Between(std::string_view text, std::string_view before, char after) {
  const size_t start = text.find(before);
  if (start == std::string_view::npos) return "?";
  text.remove_prefix(start + before.size());
  return text.substr(0, text.find(after));
}

// Converts from Fortran (column-major) order, in which arrays from pandas are often saved.
void ToRowMajor(Tensor& tensor) {
  const int64_t size = SizeOf(tensor.type);
  const int64_t count = tensor.size();
  std::string ordered(tensor.bytes(), '\0');
  for (int64_t from = 0; from < count; ++from) {
    int64_t to = 0;
    for (int64_t rest = from; const int64_t axis : tensor.shape) {
      to = to * axis + rest % axis;
      rest /= axis;
    }
    std::memcpy(ordered.data() + to * size, tensor.data + from * size, size);
  }
  tensor = OwningTensor(tensor.type, tensor.shape, std::move(ordered));
}

}  // namespace

Tensor ReadIdx(const std::filesystem::path& path) {
  InputFile file(path);
  Tensor tensor = ReadIdxHeader(file);
  ReadElements(file, /*big_endian=*/true, tensor);
  return tensor;
}

Tensor ReadNpy(const std::filesystem::path& path) {
  InputFile file(path);
  const std::string header = ReadNpyHeader(file);
  const std::string_view code = Between(header, "'descr':'", '\'');
  const auto type = NpyTypes().find(code.substr(std::min<size_t>(1, code.size())));
  Require(type != NpyTypes().end(),
          "{}: expected a numeric array, such as float32 or int64; got the dtype {:.20}",
          file.name(), code);
  Tensor tensor{type->second};
  for (const std::string& size : SplitList(Between(header, "'shape':(", ')'))) {
    const auto result =
        std::from_chars(size.data(), size.data() + size.size(), tensor.shape.emplace_back());
    Require(result.ec == std::errc(), "{}: the header is damaged: it has no shape", file.name());
  }
  Require(!tensor.shape.empty(),
          "{}: expected an array with samples along its first axis, got one number", file.name());
  ReadElements(file, /*big_endian=*/code[0] == '>', tensor);
  if (Between(header, "'fortran_order':", ',').starts_with("True")) ToRowMajor(tensor);
  return tensor;
}

void WriteNpy(const std::filesystem::path& path, const Tensor& tensor) {
  const auto type =
      std::ranges::find(NpyTypes(), tensor.type, [](const auto& entry) { return entry.second; });
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({},), }}",
                                   type->first, fmt::join(tensor.shape, ", "));
  const int64_t start = std::ssize(kNpyMagic) + 4;
  header.resize(RoundUp(start + std::ssize(header) + 1, 64) - start - 1, ' ');
  header += '\n';
  AtomicFile file(path);
  file.Append(kNpyMagic);
  file.Append(std::string{1, 0, static_cast<char>(header.size() % 256),
                          static_cast<char>(header.size() / 256)});
  file.Append(header);
  file.Append(tensor.view());
  file.Commit();
}

}  // namespace paddle_lite
