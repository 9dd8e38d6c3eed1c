#include "tests/support/tensors.h"

#include <cmath>

#include "base/check.h"

namespace paddle_lite {
namespace {

template <typename T>
Tensor CheckedTensor(ElementType type, Shape shape, std::vector<T> values) {
  Require(ElementCount(shape) == std::ssize(values), "{} values for the shape {}", values.size(),
          ToString(shape));
  return OwningTensor(type, std::move(shape), std::move(values));
}

}  // namespace

Tensor FloatTensor(Shape shape, std::vector<float> values) {
  return CheckedTensor(ElementType::kF32, std::move(shape), std::move(values));
}

Tensor IdTensor(Shape shape, std::vector<int64_t> values) {
  return CheckedTensor(ElementType::kI64, std::move(shape), std::move(values));
}

double RelativeError(const std::vector<float>& actual, const std::vector<float>& expected) {
  if (actual.size() != expected.size()) return INFINITY;
  double distance = 0;
  double norm = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    distance = std::hypot(distance, double{actual[i]} - expected[i]);
    norm = std::hypot(norm, double{expected[i]});
  }
  if (distance == 0) return 0;
  return std::isnan(distance / norm) ? INFINITY : distance / norm;
}

}  // namespace paddle_lite
