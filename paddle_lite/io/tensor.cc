#include "paddle_lite/io/tensor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

#include "math/half.h"
#include "paddle_lite/io/random_access_file.h"

namespace paddle_lite {
namespace {

static_assert(std::endian::native == std::endian::little);

// In the order of the enum.
constexpr std::array<std::string_view, 12> kElementTypeNames = {
    "F16", "BF16", "F32", "F64", "BOOL", "U8", "I8", "U16", "I16", "U32", "I32", "I64"};

// Calls `body` with a value of the C++ type that stores `type`.
template <typename Body>
auto WithStoredType(ElementType type, const Body& body) {
  using enum ElementType;
  // clang-format off
  switch (type) {
    case kF16: return body(Half());
    case kBF16: return body(BFloat16());
    case kF32: return body(float{});
    case kF64: return body(double{});
    case kBool: case kU8: return body(uint8_t{});
    case kI8: return body(int8_t{});
    case kU16: return body(uint16_t{});
    case kI16: return body(int16_t{});
    case kU32: return body(uint32_t{});
    case kI32: return body(int32_t{});
    case kI64: break;
  }
  // clang-format on
  return body(int64_t{});
}

template <typename T>
void ConvertElements(ElementType type, const char* from, int64_t count, T* to) {
  WithStoredType(type, [=](auto stored) {
    if constexpr (std::is_floating_point_v<T> || std::is_integral_v<decltype(stored)>) {
      for (int64_t i = 0; i < count; ++i) {
        std::memcpy(&stored, from + i * sizeof stored, sizeof stored);
        using Number =
            std::conditional_t<std::is_class_v<decltype(stored)>, float, decltype(stored)>;
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): I8 is a number.
        to[i] = static_cast<T>(static_cast<Number>(stored));
      }
    }
  });
}

// `from` is [cols, rows]. Going by square blocks keeps both sides in the cache.
template <size_t kBytes>
void TransposeElements(const char* from, int64_t rows, int64_t cols, char* to) {
  constexpr int64_t kBlock = 16;
  for (int64_t first_row = 0; first_row < rows; first_row += kBlock) {
    const int64_t end_row = std::min(rows, first_row + kBlock);
    for (int64_t col = 0; col < cols; ++col) {
      for (int64_t row = first_row; row < end_row; ++row)
        std::memcpy(to + (row * cols + col) * kBytes, from + (col * rows + row) * kBytes, kBytes);
    }
  }
}

}  // namespace

std::string_view ToString(ElementType type) {
  return kElementTypeNames.at(static_cast<size_t>(type));
}

std::optional<ElementType> ParseElementType(std::string_view name) {
  const auto* found = std::ranges::find(kElementTypeNames, name);
  if (found == kElementTypeNames.end()) return std::nullopt;
  return static_cast<ElementType>(found - kElementTypeNames.begin());
}

int64_t SizeOf(ElementType type) {
  return WithStoredType(type, [](auto stored) { return int64_t{sizeof stored}; });
}

void Tensor::ReadBytes(int64_t offset, std::span<char> to) const {
  if (file) return file->Read(file_offset + offset, to);
  std::copy_n(data + offset, to.size(), to.data());
}

Tensor Tensor::InMemory() const {
  if (is_transposed) {
    const Tensor stored = Tensor{type, shape, data, owner, file, file_offset}.InMemory();
    const auto ordered = std::make_shared<std::vector<char>>(bytes());
    WithStoredType(type, [&](auto element) {
      TransposeElements<sizeof element>(stored.data, shape.at(0), shape.at(1), ordered->data());
    });
    return {type, shape, ordered->data(), ordered};
  }
  if (!file) return *this;
  const std::shared_ptr<const char> copy = file->ReadCopy(file_offset, bytes());
  return {type, shape, copy.get(), copy};
}

template <typename T>
void Tensor::Read(int64_t first, int64_t count, T* to) const {
  if (is_transposed) return InMemory().Read(first, count, to);
  if (!file) return ConvertElements(type, data + first * SizeOf(type), count, to);
  std::array<char, 32 << 10> piece;
  const int64_t element_bytes = SizeOf(type);
  const int64_t piece_size = std::ssize(piece) / element_bytes;
  for (int64_t done = 0; done < count; done += piece_size) {
    const int64_t taken = std::min(piece_size, count - done);
    file->Read(file_offset + (first + done) * element_bytes,
               std::span(piece).first(taken * element_bytes));
    ConvertElements(type, piece.data(), taken, to + done);
  }
}

template void Tensor::Read(int64_t, int64_t, float*) const;
template void Tensor::Read(int64_t, int64_t, double*) const;
template void Tensor::Read(int64_t, int64_t, int32_t*) const;
template void Tensor::Read(int64_t, int64_t, int64_t*) const;

}  // namespace paddle_lite
