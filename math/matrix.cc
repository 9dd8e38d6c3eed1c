#include "math/matrix.h"

#include <array>
#include <cstddef>

#include "base/check.h"

namespace paddle_lite {
namespace {

[[noreturn]] void FailToViewPacked() { Fail("cannot slice or reshape a packed weight"); }

}  // namespace

std::string_view ToString(Device device) { return device == Device::kCpu ? "CPU" : "GPU"; }

std::string_view ToString(DType dtype) {
  static constexpr std::array kNames = {"none",  "float16", "float32", "float64",
                                        "int32", "int64",   "packed"};
  return kNames.at(static_cast<size_t>(dtype));
}

std::string ToString(const Matrix& matrix) {
  if (!matrix) return "absent";
  return fmt::format("{} x {} {}", matrix.rows(), matrix.cols(), ToString(matrix.dtype()));
}

Matrix Matrix::Rows(int64_t first, int64_t count) const {
  if (is_packed()) FailToViewPacked();
  Require(first >= 0 && count >= 0 && first + count <= rows_,
          "cannot take {} rows from row {} of a matrix of {} rows", count, first, rows_);
  Matrix view = *this;
  view.data_ = static_cast<std::byte*>(data_) + first * stride_ * SizeOf(dtype_);
  view.rows_ = count;
  return view;
}

Matrix Matrix::Columns(int64_t first, int64_t count) const {
  if (is_packed()) FailToViewPacked();
  Require(first >= 0 && count >= 0 && first + count <= cols_,
          "cannot take {} columns from column {} of a matrix of {} columns", count, first, cols_);
  Matrix view = *this;
  view.data_ = static_cast<std::byte*>(data_) + first * SizeOf(dtype_);
  view.cols_ = count;
  return view;
}

Matrix Matrix::InRowsOf(int64_t cols) const {
  if (!*this || cols == cols_) return *this;
  if (is_packed()) FailToViewPacked();
  Require(contiguous() && cols > 0 && size() % cols == 0,
          "cannot view a {} x {} matrix with row stride {} in rows of {}", rows_, cols_, stride_,
          cols);
  return {data_, size() / cols, cols, dtype_, device_};
}

}  // namespace paddle_lite
