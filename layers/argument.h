#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "math/id_range.h"
#include "math/matrix.h"
#include "math/shape.h"

namespace paddle_lite {

// The type and shape of a layer's output, without the batch axis. It is known after Setup.
struct ArgumentType {
  Shape shape;                  // The shape of one sample, or of one step of a sequence.
  bool sequence = false;        // Whether a sample is a sequence of steps (tokens).
  std::optional<IdRange> ids;   // Present if the values are ids, and not floats.
  bool may_be_ignored = false;  // Whether kIgnoredId may stand in for an id.

  int64_t width() const { return ElementCount(shape); }
  int64_t last_axis() const { return shape.empty() ? 1 : shape.back(); }
  // Whether the type, which has ids, can hold this one.
  bool Allows(int64_t id) const {
    return ids->Contains(id) || (may_be_ignored && id == kIgnoredId);
  }
  DType dtype() const { return ids ? DType::kInt32 : DType::kFloat32; }

  // A float type of the shape `other`, which is a sequence if this one is.
  ArgumentType FloatsOf(Shape other) const { return {std::move(other), sequence, std::nullopt}; }

  bool operator==(const ArgumentType&) const = default;
};

// "[3, 4]", "id 0 to 9", "sequence of [3] ids 1 to 10"
inline std::string ToString(const ArgumentType& type) {
  const std::string prefix = type.sequence ? "sequence of " : "";
  if (!type.ids) return prefix + ToString(type.shape);
  return prefix + (type.shape.empty() ? "id " : ToString(type.shape) + " ids ") +
         type.ids->ToString();
}

// A layer's output for one batch.
struct Argument {
  // It is contiguous, and has a row for each sample. Sequences are packed, with a row for each
  // step.
  Matrix value;
  // Only for sequences: one row of int32. Sample i is the rows from offsets[i] up to offsets[i +
  // 1].
  Matrix offsets;
  std::span<const int32_t> host_offsets;  // A copy of `offsets` on the host.
};

}  // namespace paddle_lite
