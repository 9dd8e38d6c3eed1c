#include "tests/math/cases/trial.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/check.h"
#include "math/philox.h"
#include "math/weight_codec.h"
#include "tests/math/reference/kernels.h"

namespace paddle_lite {
namespace {

constexpr int64_t kGuardElements = 32;
// Memory filled with this byte is NaN in every floating-point type, and far out of range as an
// integer.
constexpr uint16_t kBlank = 0x7ffb;

double RelativeTolerance(DType dtype) {
  if (dtype == DType::kFloat16) return 1e-3;
  return dtype == DType::kInt32 || dtype == DType::kInt64 ? 0 : 1e-5;
}

double LargestMagnitude(const Matrix& matrix) {
  double largest = 0;
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    for (int64_t col = 0; col < matrix.cols(); ++col) {
      largest = std::max(largest, std::abs(reference::At(matrix, row, col)));
    }
  }
  return largest;
}

}  // namespace

std::string ToString(const Layout& layout) {
  return fmt::format("{} x {}, {}, {}", layout.rows, layout.cols,
                     layout.padded ? "padded" : "contiguous",
                     layout.mode == WriteMode::kAdd ? "adding" : "overwriting");
}

std::vector<float> Trial::RandomFloats(int64_t count, float low, float high) {
  std::vector<float> values(count);
  RandomWords words{};
  for (int64_t i = 0; i < count; ++i) {
    if (i % 4 == 0) words = DrawWords(1, draws_, 0, i);
    values[i] = low + (high - low) * ToUniform(words.v[i % 4]);
  }
  ++draws_;
  return values;
}

std::vector<int32_t> Trial::RandomIds(int64_t count, int32_t first, int32_t choices) {
  std::vector<int32_t> ids(count);
  for (int64_t i = 0; i < count; ++i) {
    ids[i] = first + static_cast<int32_t>(Below(choices, Draw64(1, draws_, i)));
  }
  ++draws_;
  return ids;
}

Matrix Trial::Packed(int64_t rows, int64_t cols, Packing packing,
                     const std::vector<float>& values) {
  std::vector<uint16_t> host(packing.Bytes(rows, cols) / 2, kBlank);
  EncodedRows encoded(packing.format, cols);
  encoded.Encode(values);
  encoded.CopyTo({host.data(), rows, cols, packing, Device::kCpu}, 0);
  packed_.push_back(backend_.Allocate(packing.Bytes(rows, cols)));
  const Matrix matrix(packed_.back().get(), rows, cols, packing, backend_.device());
  backend_.Upload(host, matrix);
  return matrix;
}

Matrix Trial::Unspecified(int64_t rows, int64_t cols, DType dtype) {
  const Matrix matrix = Output(rows, cols, dtype);
  operands_.back().specified = false;
  return matrix;
}

Matrix Trial::Place(int64_t rows, int64_t cols, DType dtype, std::span<const std::byte> values) {
  const int64_t size = SizeOf(dtype);
  Require(values.empty() || std::ssize(values) == rows * cols * size,
          "a {} x {} matrix was given {} values", rows, cols, std::ssize(values) / size);
  const int64_t number = std::ssize(operands_);
  const int64_t stride = cols + (layout_.padded && !contiguous_ ? 1 + number % 5 : 0);
  const int64_t start = kGuardElements + (layout_.padded ? number % 3 : 0);
  const OwnedMatrix block = backend_.NewMatrix(1, start + rows * stride + kGuardElements, dtype);

  std::vector<uint16_t> image(block.matrix.bytes() / 2, kBlank);
  for (int64_t row = 0; row < rows && !values.empty(); ++row) {
    std::memcpy(&image[(start + row * stride) * size / 2], &values[row * cols * size], cols * size);
  }
  backend_.Upload(image, block.matrix);
  const Matrix padded(block.memory.get() + start * size, rows, stride, dtype, backend_.device());
  return operands_.emplace_back(Operand{block, padded.Columns(0, cols)}).matrix;
}

std::string Trial::FindDifference(const Trial& expected) const {
  for (size_t i = 0; i < operands_.size(); ++i) {
    const std::string difference = FindDifference(operands_[i], expected.operands_.at(i));
    if (difference.empty()) continue;
    return fmt::format("matrix {} ({}): {}", i, ToString(operands_[i].matrix), difference);
  }
  return "";
}

std::string Trial::FindDifference(const Operand& actual, const Operand& expected) const {
  const Matrix& want = expected.matrix;
  std::vector<uint16_t> image(actual.block.matrix.bytes() / 2);
  backend_.Download(actual.block.matrix, std::as_writable_bytes(std::span(image)));
  const int64_t start = static_cast<std::byte*>(want.data()) - expected.block.memory.get();
  const Matrix got(&image[start / 2], want.rows(), want.stride(), want.dtype(), Device::kCpu);

  const double tolerance =
      RelativeTolerance(want.dtype()) * std::max(term_size_, LargestMagnitude(want));
  for (int64_t row = 0; row < want.rows(); ++row) {
    for (int64_t col = 0; col < want.cols() && expected.specified; ++col) {
      const double got_value = reference::At(got, row, col);
      const double want_value = reference::At(want, row, col);
      if (std::abs(got_value - want_value) <= tolerance) continue;  // NaN never passes.
      return fmt::format("expected {} at row {}, column {}, got {}", want_value, row, col,
                         got_value);
    }
    const Matrix compared = got.Rows(row, 1).Columns(0, want.cols());
    std::fill_n(static_cast<uint16_t*>(compared.data()), compared.bytes() / 2, kBlank);
  }
  const auto stray = std::ranges::find_if(image, [](uint16_t word) { return word != kBlank; });
  if (stray == image.end()) return "";
  return fmt::format("written outside, {} bytes from its start",
                     2 * (stray - image.begin()) - start);
}

}  // namespace paddle_lite
