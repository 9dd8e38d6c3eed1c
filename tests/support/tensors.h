// Tensors for the files that tests write and read.
#pragma once

#include <cstdint>
#include <vector>

#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

Tensor FloatTensor(Shape shape, std::vector<float> values);
Tensor IdTensor(Shape shape, std::vector<int64_t> values);

template <typename T = float>
std::vector<T> ValuesOf(const Tensor& tensor) {
  std::vector<T> values(tensor.size());
  tensor.Read(0, tensor.size(), values.data());
  return values;
}

// |actual - expected| / |expected|. It is infinite if the sizes differ or a value is NaN.
double RelativeError(const std::vector<float>& actual, const std::vector<float>& expected);

}  // namespace paddle_lite
