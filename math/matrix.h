#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/portable.h"
#include "math/weight_format.h"

namespace paddle_lite {

enum class Device : uint8_t { kCpu, kGpu };

// kPacked is a constant weight in any WeightFormat, laid out as its Packing says. Only Gemm and
// Lookup read such a matrix, and no part of it can be viewed on its own.
enum class DType : uint8_t { kNone, kFloat16, kFloat32, kFloat64, kInt32, kInt64, kPacked };

constexpr int64_t SizeOf(DType dtype) {
  if (dtype == DType::kNone || dtype == DType::kPacked) return 0;
  if (dtype == DType::kFloat16) return 2;
  return dtype == DType::kFloat32 || dtype == DType::kInt32 ? 4 : 8;
}

std::string_view ToString(Device device);
std::string_view ToString(DType dtype);

// A row-major view of memory that something else owns. As with std::span, a copy is another view of
// the same values, and the values can be changed through a const Matrix.
class Matrix {
 public:
  // Makes an absent matrix, which converts to false. Pass it to leave out an optional operand.
  Matrix() = default;
  Matrix(void* data, int64_t rows, int64_t cols, DType dtype, Device device)
      : data_(data), rows_(rows), cols_(cols), stride_(cols), dtype_(dtype), device_(device) {}
  Matrix(void* data, int64_t rows, int64_t cols, Packing packing, Device device)
      : Matrix(data, rows, cols, DType::kPacked, device) {
    packing_ = packing;
  }

  PADDLE_LITE_HOST_DEVICE explicit operator bool() const { return dtype_ != DType::kNone; }

  PADDLE_LITE_HOST_DEVICE void* data() const { return data_; }
  PADDLE_LITE_HOST_DEVICE int64_t rows() const { return rows_; }
  PADDLE_LITE_HOST_DEVICE int64_t cols() const { return cols_; }
  // The number of elements from the start of one row to the start of the next.
  PADDLE_LITE_HOST_DEVICE int64_t stride() const { return stride_; }
  PADDLE_LITE_HOST_DEVICE int64_t size() const { return rows_ * cols_; }
  PADDLE_LITE_HOST_DEVICE DType dtype() const { return dtype_; }
  PADDLE_LITE_HOST_DEVICE bool contiguous() const { return stride_ == cols_ || rows_ <= 1; }
  Device device() const { return device_; }
  PADDLE_LITE_HOST_DEVICE bool is_packed() const { return dtype_ == DType::kPacked; }
  PADDLE_LITE_HOST_DEVICE Packing packing() const { return packing_; }
  int64_t bytes() const {
    return is_packed() ? packing_.Bytes(rows_, cols_) : size() * SizeOf(dtype_);
  }

  // The start of a row, or null if the matrix is absent. It checks neither the type nor the device,
  // because kernels run after those checks.
  template <typename T = float>
  PADDLE_LITE_HOST_DEVICE T* Row(int64_t row) const {
    return static_cast<T*>(data_) + row * stride_;
  }

  Matrix Rows(int64_t first, int64_t count) const;
  Matrix Columns(int64_t first, int64_t count) const;
  // The same values reshaped to rows of `cols`, like view(-1, cols). An absent matrix stays absent.
  Matrix InRowsOf(int64_t cols) const;

 private:
  void* data_ = nullptr;
  int64_t rows_ = 0;
  int64_t cols_ = 0;
  int64_t stride_ = 0;
  DType dtype_ = DType::kNone;
  Device device_ = Device::kCpu;
  Packing packing_;
};

// For example, "3 x 4 float32".
std::string ToString(const Matrix& matrix);

enum class WriteMode : uint8_t { kOverwrite, kAdd };

// An output that an operation either overwrites or adds to. The first writer of a gradient
// overwrites it and later writers add, so gradients need no zeroing between steps.
class Destination : public Matrix {
 public:
  Destination() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a plain matrix is overwritten.
  Destination(const Matrix& matrix, WriteMode mode = WriteMode::kOverwrite)
      : Matrix(matrix), mode_(mode) {}

  WriteMode mode() const { return mode_; }
  PADDLE_LITE_HOST_DEVICE bool adds() const { return mode_ == WriteMode::kAdd; }

  Destination InRowsOf(int64_t cols) const { return {Matrix::InRowsOf(cols), mode_}; }

 private:
  WriteMode mode_ = WriteMode::kOverwrite;
};

}  // namespace paddle_lite
