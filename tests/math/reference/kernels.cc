#include "tests/math/reference/kernels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/packed_weight.h"

namespace paddle_lite::reference {

double At(const Matrix& matrix, int64_t row, int64_t col) {
  switch (matrix.dtype()) {
    case DType::kPacked:
      return PackedRow(matrix, row)[col];
    case DType::kFloat16:
      return static_cast<float>(matrix.Row<Half>(row)[col]);
    case DType::kFloat32:
      return matrix.Row(row)[col];
    case DType::kFloat64:
      return matrix.Row<double>(row)[col];
    default:
      return static_cast<double>(IntegerAt(matrix, row, col));
  }
}

double AtOr(double absent, const Matrix& matrix, int64_t row, int64_t col) {
  return matrix ? At(matrix, row, col) : absent;
}

int64_t IntegerAt(const Matrix& matrix, int64_t row, int64_t col) {
  return matrix.dtype() == DType::kInt32 ? matrix.Row<int32_t>(row)[col]
                                         : matrix.Row<int64_t>(row)[col];
}

Vector RowOf(const Matrix& matrix, int64_t row, int64_t first, int64_t step) {
  Vector values;
  for (int64_t col = first; col < matrix.cols(); col += step) {
    values.push_back(At(matrix, row, col));
  }
  return values;
}

void Put(const Destination& matrix, int64_t row, int64_t col, double value) {
  if (matrix.adds()) value += AtOr(0, matrix, row, col);
  switch (matrix.dtype()) {
    case DType::kNone:
    case DType::kPacked:
      break;
    case DType::kFloat16:
      matrix.Row<Half>(row)[col] = Half(static_cast<float>(value));
      break;
    case DType::kFloat32:
      matrix.Row(row)[col] = static_cast<float>(value);
      break;
    case DType::kFloat64:
      matrix.Row<double>(row)[col] = value;
      break;
    case DType::kInt32:
      matrix.Row<int32_t>(row)[col] = static_cast<int32_t>(value);
      break;
    case DType::kInt64:
      matrix.Row<int64_t>(row)[col] = static_cast<int64_t>(value);
      break;
  }
}

double Dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector LogSoftmax(Vector x) {
  if (x.empty()) return x;
  const double shift = std::ranges::max(x);
  const double total = SumOf(std::ssize(x), [&](int64_t i) { return std::exp(x[i] - shift); });
  for (double& value : x) value = value - shift - std::log(total);
  return x;
}

}  // namespace paddle_lite::reference
