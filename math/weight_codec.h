// Converting a weight's rows between floats, the form that a file holds, and panels. All of this
// runs on the host.

#pragma once

#include <span>
#include <vector>

#include "base/error.h"
#include "math/half.h"
#include "math/matrix.h"
#include "math/quantize.h"

namespace paddle_lite {

// Its message continues a sentence that starts with the weight's name.
class UnstorableValue : public Error {
 public:
  using Error::Error;
};

// Some rows of a weight in one format, row-major, as a file holds them: int8 values are signed
// here, and int4 values lie in words as PackedRow describes.
class EncodedRows {
 public:
  EncodedRows(WeightFormat format, int64_t cols)
      : format_(format), info_(InfoOf(format)), cols_(cols) {}

  int64_t rows() const { return rows_; }
  // The contents are then undefined.
  void Resize(int64_t rows);
  std::span<char> values() { return values_; }
  std::span<Half> scales() { return scales_; }

  // Rounds whole rows. Throws UnstorableValue if a value is not finite or is too large.
  // `feedback` is empty, or has an entry for each group of a row.
  void Encode(std::span<const float> floats, std::span<const ErrorFeedback> feedback = {});
  void Decode(float* floats) const;

  // `packed` must have this format. Writing a weight's last row also zeroes the rest of its panel.
  void CopyTo(const Matrix& packed, int64_t first_row) const;
  void CopyFrom(const Matrix& packed, int64_t first_row, int64_t rows);

 private:
  WeightFormat format_;
  FormatInfo info_;
  int64_t cols_;
  int64_t rows_ = 0;
  std::vector<char> values_;
  std::vector<Half> scales_;
};

// Writes one row of a packed weight as floats. It allocates nothing.
void UnpackRow(const Matrix& packed, int64_t row, float* floats);

}  // namespace paddle_lite
