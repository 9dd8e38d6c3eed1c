#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "math/backend.h"
#include "math/half.h"

namespace paddle_lite {

struct Layout {
  int64_t rows = 0;
  int64_t cols = 0;
  bool padded = false;  // Each matrix gets a stride and a misalignment of its own.
  WriteMode mode = WriteMode::kOverwrite;
};

std::string ToString(const Layout& layout);

// One run of an operation case on one back end. It makes the operands, the same ones on any back
// end, and surrounds each with guard bands that no operation may read or write.
class Trial {
 public:
  Trial(Backend& backend, const Layout& layout) : backend_(backend), layout_(layout) {}

  // For operands that are not compared, because their contents are the back end's own.
  Backend& backend() const { return backend_; }
  int64_t rows() const { return layout_.rows; }
  int64_t cols() const { return layout_.cols; }
  WriteMode mode() {
    asked_for_mode_ = true;
    return layout_.mode;
  }
  bool asked_for_mode() const { return asked_for_mode_; }

  template <typename Op>
  void Run(const Op& op) {
    backend_.Run(op);
  }

  std::vector<float> RandomFloats(int64_t count, float low, float high);
  std::vector<int32_t> RandomIds(int64_t count, int32_t first, int32_t choices);

  template <typename T>
  Matrix Of(int64_t rows, int64_t cols, const std::vector<T>& values) {
    return Place(rows, cols, DTypeOf<T>(), std::as_bytes(std::span(values)));
  }
  Matrix Input(int64_t rows, int64_t cols, float low = -1, float high = 1) {
    return Of(rows, cols, RandomFloats(rows * cols, low, high));
  }
  // An output filled with NaN, which exposes an element that is read before it is written, or never
  // written.
  Matrix Output(int64_t rows, int64_t cols, DType dtype = DType::kFloat32) {
    return Place(rows, cols, dtype, {});
  }
  // An output to be overwritten or random values to be added to, depending on the write mode.
  Destination Result(int64_t rows, int64_t cols) {
    return {mode() == WriteMode::kAdd ? Input(rows, cols) : Output(rows, cols), mode()};
  }
  // An output that back ends may fill differently. Only its guard bands are compared.
  Matrix Unspecified(int64_t rows, int64_t cols, DType dtype = DType::kFloat32);

  // A weight of these values, rounded to the format and packed.
  Matrix Packed(int64_t rows, int64_t cols, Packing packing, const std::vector<float>& values);
  // These three have the layout's shape.
  Matrix Input() { return Input(rows(), cols()); }
  Matrix Output() { return Output(rows(), cols()); }
  Destination Result() { return Result(rows(), cols()); }

  // Whether the matrices made from now on are contiguous, whatever the layout.
  void set_contiguous(bool contiguous) { contiguous_ = contiguous; }

  // The tolerance is 1e-5 of the matrix's largest value, or of `size` if that is larger. Set it for
  // sums whose terms cancel, where the error depends on the terms rather than on the result.
  void set_term_size(double size) { term_size_ = size; }

  // Describes the first element that differs from that of the reference's trial. Empty if none.
  std::string FindDifference(const Trial& expected) const;

 private:
  struct Operand {
    OwnedMatrix block;  // One row: the matrix, its padding and its guard bands.
    Matrix matrix;
    bool specified = true;
  };

  template <typename T>
  static constexpr DType DTypeOf() {
    if (std::is_same_v<T, Half>) return DType::kFloat16;
    if (std::is_integral_v<T>) return sizeof(T) == 4 ? DType::kInt32 : DType::kInt64;
    return sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64;
  }

  Matrix Place(int64_t rows, int64_t cols, DType dtype, std::span<const std::byte> values);
  std::string FindDifference(const Operand& actual, const Operand& expected) const;

  Backend& backend_;
  Layout layout_;
  std::vector<Operand> operands_;
  std::vector<Memory> packed_;
  int64_t draws_ = 0;
  double term_size_ = 1;
  bool contiguous_ = false;
  bool asked_for_mode_ = false;
};

}  // namespace paddle_lite
