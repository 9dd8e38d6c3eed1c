// How a weight of each format is held in a file: as one tensor of floats, or as a tensor of
// integers and one of their scales.

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "math/weight_codec.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/network/weights.h"

namespace paddle_lite {

inline WeightFormat FormatOf(const Matrix& weight) {
  return weight.is_packed() ? weight.packing().format : WeightFormat::kFloat32;
}

template <typename T>
std::string_view BytesOf(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// The parameter's tensors, without data: its values, and then any scales.
NamedTensors DescribeStoredWeight(const GraphParameter& parameter, WeightFormat format);

// Calls `body` with the weight's rows in `format`, a few at a time. A weight that has that format
// already is not rounded again. May throw UnstorableValue.
void EncodeWeight(const Matrix& weight, WeightFormat format, Backend& backend,
                  const std::function<void(EncodedRows&)>& body,
                  std::span<const ErrorFeedback> feedback = {});

// A weight in an open file.
class StoredWeight {
 public:
  // `name` is one of the file's tensors. Its first axis may differ from the parameter's. Throws if
  // its type or another axis does.
  StoredWeight(const Safetensors& file, std::string name, const Parameter& declared);

  const std::string& name() const { return name_; }
  const Shape& shape() const { return shape_; }
  WeightFormat format() const { return format_; }
  // Whether CopyTo can fill a packed matrix.
  bool can_be_packed() const { return values_.type != ElementType::kF64; }

  // `to` is float32 with room for all the values, or is packed in this format and on the host.
  // With a slice, it is float32 and gets only those values.
  void CopyTo(const Matrix& to, Backend& backend, const std::optional<Slice>& slice = {}) const;

 private:
  std::string name_;
  Tensor values_;
  Tensor scales_;
  Shape shape_;
  WeightFormat format_ = WeightFormat::kFloat32;
};

// Converts a tensor of floats into the first values of `to`. With a slice, it copies only that.
void CopyTensor(const Tensor& tensor, const Matrix& to, Backend& backend,
                const std::optional<Slice>& slice = {});

}  // namespace paddle_lite
