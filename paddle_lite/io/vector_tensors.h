// Lists of floats or of 32-bit integers, as tensors.
#pragma once

#include <type_traits>
#include <vector>

#include "base/check.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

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
