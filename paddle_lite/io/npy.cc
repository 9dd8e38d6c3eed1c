#include "paddle_lite/io/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "base/check.h"
#include "base/portable.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/idx.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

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
  const auto ordered = std::make_shared<std::string>(tensor.bytes(), '\0');
  for (int64_t from = 0; from < count; ++from) {
    int64_t to = 0;
    for (int64_t rest = from; const int64_t axis : tensor.shape) {
      to = to * axis + rest % axis;
      rest /= axis;
    }
    std::memcpy(ordered->data() + to * size, tensor.data + from * size, size);
  }
  tensor.data = ordered->data();
  tensor.owner = ordered;
}

}  // namespace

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
  file.Append({tensor.data, static_cast<size_t>(tensor.bytes())});
  file.Commit();
}

}  // namespace paddle_lite
