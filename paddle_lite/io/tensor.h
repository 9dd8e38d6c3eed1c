#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "math/shape.h"

namespace paddle_lite {

class RandomAccessFile;

// The dtypes that files can hold. A Matrix supports fewer.
enum class ElementType : uint8_t {
  kF16,
  kBF16,
  kF32,
  kF64,
  kBool,
  kU8,
  kI8,
  kU16,
  kI16,
  kU32,
  kI32,
  kI64
};

// The dtype's name in safetensors, such as "F32".
std::string_view ToString(ElementType type);
std::optional<ElementType> ParseElementType(std::string_view name);
int64_t SizeOf(ElementType type);
inline bool IsFloat(ElementType type) { return type <= ElementType::kF64; }

// A tensor as a file holds it: little-endian, and perhaps not aligned.
struct Tensor {
  ElementType type = ElementType::kF32;
  Shape shape;
  const char* data = nullptr;
  std::shared_ptr<const void> owner;  // Keeps `data` alive.
  // Set in place of `data` for a tensor that stays on disk. Read then reads from the file.
  std::shared_ptr<const RandomAccessFile> file;
  int64_t file_offset = 0;
  // For a matrix whose stored elements are those of its transpose, as in GPT-2's Conv1D. Call
  // InMemory before reading it in pieces.
  bool is_transposed = false;

  int64_t size() const { return ElementCount(shape); }
  int64_t bytes() const { return size() * SizeOf(type); }
  // The bytes of a tensor that is in memory.
  std::string_view view() const { return {data, static_cast<size_t>(bytes())}; }

  // The same tensor, with its elements in memory and in the order of `shape`.
  Tensor InMemory() const;
  // Copies stored bytes, starting `offset` bytes into the tensor.
  void ReadBytes(int64_t offset, std::span<char> to) const;

  // Converts `count` elements, starting at index `first`. T is float or double, or for a tensor of
  // integers also int32_t or int64_t.
  template <typename T>
  void Read(int64_t first, int64_t count, T* to) const;
};

using TensorMap = std::map<std::string, Tensor>;

// A tensor that keeps `values`, a string or a vector, as its elements.
template <typename Values>
Tensor OwningTensor(ElementType type, Shape shape, Values values) {
  const auto owner = std::make_shared<const Values>(std::move(values));
  return {type, std::move(shape), reinterpret_cast<const char*>(owner->data()), owner};
}

inline Tensor TensorOfFloats(std::vector<float> values, const Shape& shape) {
  return OwningTensor(ElementType::kF32, shape, std::move(values));
}

inline Tensor TensorOfBytes(std::string bytes) {
  const Shape shape = {std::ssize(bytes)};
  return OwningTensor(ElementType::kU8, shape, std::move(bytes));
}

}  // namespace paddle_lite
