#include "paddle_lite/io/idx.h"

#include <algorithm>
#include <map>

#include "base/check.h"
#include "paddle_lite/io/input_file.h"
#include "paddle_lite/io/limits.h"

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

}  // namespace

void ReadElements(InputFile& file, bool big_endian, Tensor& tensor) {
  AtPlace(file.name(), [&] {
    Require(std::ssize(tensor.shape) <= kMaxAxes, "a tensor may have at most {} axes", kMaxAxes);
    ElementCount(tensor.shape);
  });
  file.RequireRoomFor(tensor.bytes());
  const auto data = std::make_shared<std::string>();
  const auto got = static_cast<int64_t>(file.Append(tensor.bytes() + 1, *data));
  if (got < tensor.bytes()) {
    Fail("{}: sample {}: the file is cut short; its header says {} samples", file.name(),
         got / (tensor.bytes() / tensor.shape[0]), tensor.shape[0]);
  }
  Require(got == tensor.bytes(), "{}: there is more data than the {} samples that its header says",
          file.name(), tensor.shape[0]);
  if (const int64_t size = SizeOf(tensor.type); big_endian && size > 1) {
    for (auto element = data->begin(); element != data->end(); element += size) {
      std::reverse(element, element + size);
    }
  }
  tensor.data = data->data();
  tensor.owner = data;
}

Tensor ReadIdx(const std::filesystem::path& path) {
  InputFile file(path);
  Tensor tensor = ReadIdxHeader(file);
  ReadElements(file, /*big_endian=*/true, tensor);
  return tensor;
}

}  // namespace paddle_lite
