#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "math/id_range.h"
#include "math/matrix.h"
#include "math/shape.h"

namespace paddle_lite {

// What a layer gives for one sample. It is known before the network runs.
struct ArgumentType {
  Shape shape;                 // Of the sample, or of each step of a sequence.
  bool sequence = false;       // Whether a sample has any number of steps.
  std::optional<IdRange> ids;  // Present if the values are ids, and not floats.

  int64_t width() const { return ElementCount(shape); }
  int64_t last_axis() const { return shape.empty() ? 1 : shape.back(); }
  DType dtype() const { return ids ? DType::kInt32 : DType::kFloat32; }

  // Floats of another shape, one for each of this type's samples or steps.
  ArgumentType FloatsOf(Shape other) const { return {std::move(other), sequence, std::nullopt}; }

  bool operator==(const ArgumentType&) const = default;
};

// "[3, 4]", "id 0 to 9", "sequence of [3] ids 1 to 10"
std::string ToString(const ArgumentType& type);

// What a layer gives for one batch.
struct Argument {
  // Contiguous. A row for each sample or, for sequences, for each step, with no padding.
  Matrix value;
  // For sequences only; one row of int32. Sample i is the rows offsets[i] to offsets[i + 1].
  Matrix offsets;
  std::span<const int32_t> host_offsets;  // The same, for a layer that plans its work by them.
};

}  // namespace paddle_lite
