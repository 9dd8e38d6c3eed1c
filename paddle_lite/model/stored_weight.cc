#include "paddle_lite/model/stored_weight.h"

#include <algorithm>
#include <array>

#include "paddle_lite/io/model_container.h"

namespace paddle_lite {
namespace {

// By WeightFormat. Two int4 values make a U8.
constexpr std::array<ElementType, kWeightFormatCount> kTypeOfFormat = {
    ElementType::kF32, ElementType::kF16, ElementType::kBF16, ElementType::kI8, ElementType::kU8};

std::array<Tensor, 2> QuantizedTensors(WeightFormat format, int64_t rows, int64_t cols) {
  const FormatInfo info = InfoOf(format);
  return {Tensor{kTypeOfFormat.at(static_cast<size_t>(format)), {rows, info.RowBytes(cols)}},
          Tensor{ElementType::kF16, {rows, info.GroupsInRow(cols)}}};
}

void CopySlice(const Tensor& tensor, const Slice& slice, const Matrix& to, Backend& backend) {
  constexpr int64_t kValuesAtOnce = 1 << 16;
  std::vector<float> piece;
  for (int64_t first = 0; first < tensor.size(); first += kValuesAtOnce) {
    piece.resize(std::min(kValuesAtOnce, tensor.size() - first));
    if (slice.HeldAmong(first + std::ssize(piece)) == slice.HeldAmong(first)) continue;
    tensor.Read(first, std::ssize(piece), piece.data());
    slice.Keep(first, piece, to, backend);
  }
}

}  // namespace

NamedTensors DescribeStoredWeight(const GraphParameter& parameter, WeightFormat format) {
  const Parameter& declared = *parameter.declared;
  if (!InfoOf(format).is_quantized())
    return {{parameter.name, {kTypeOfFormat.at(static_cast<size_t>(format)), declared.shape}}};
  const auto [values, scales] = QuantizedTensors(format, declared.rows(), declared.cols());
  return {{parameter.name, values}, {parameter.name + kScalesSuffix, scales}};
}

void EncodeWeight(const Matrix& weight, WeightFormat format, Backend& backend,
                  const std::function<void(EncodedRows&)>& body,
                  std::span<const ErrorFeedback> feedback) {
  EncodedRows rows(format, weight.cols());
  if (weight.is_packed() && FormatOf(weight) == format && weight.device() == Device::kCpu) {
    const int64_t step = RowsInPiece(weight.cols());
    for (int64_t first = 0; first < weight.rows(); first += step) {
      rows.CopyFrom(weight, first, std::min(step, weight.rows() - first));
      body(rows);
    }
    return;
  }
  DownloadInPieces(weight, backend, [&](int64_t, std::span<const float> piece) {
    rows.Encode(piece, feedback);
    body(rows);
  });
}

StoredWeight::StoredWeight(const Safetensors& file, std::string name, const Parameter& declared)
    : name_(std::move(name)), values_(file.tensors.at(name_)), shape_(values_.shape) {
  const auto* type = std::ranges::find(kTypeOfFormat, values_.type);
  if (type != kTypeOfFormat.end())
    format_ = static_cast<WeightFormat>(type - kTypeOfFormat.begin());
  const auto scales = file.tensors.find(name_ + kScalesSuffix);
  if (!InfoOf(format_).is_quantized() || scales == file.tensors.end() || shape_.empty() ||
      declared.shape.size() < 2) {
    Require(IsFloat(values_.type),
            "{}: tensor \"{}\" should be floats of shape {}, got {} of shape {}", file.path, name_,
            ToString(declared.shape), ToString(values_.type), ToString(shape_));
    return;
  }
  scales_ = scales->second;
  const auto [values_wanted, scales_wanted] = QuantizedTensors(format_, shape_[0], declared.cols());
  Require(shape_ == values_wanted.shape && scales_.shape == scales_wanted.shape &&
              scales_.type == scales_wanted.type,
          "{}: tensor \"{}\" is {} for a weight of shape {}, so it should have the shape {}, with "
          "F16 scales of shape {}; got {}, with {} scales of shape {}",
          file.path, name_, InfoOf(format_).name, ToString(declared.shape),
          ToString(values_wanted.shape), ToString(scales_wanted.shape), ToString(shape_),
          ToString(scales_.type), ToString(scales_.shape));
  shape_ = declared.shape;
  shape_[0] = values_.shape[0];
}

void StoredWeight::CopyTo(const Matrix& to, Backend& backend,
                          const std::optional<Slice>& slice) const {
  const FormatInfo info = InfoOf(format_);
  if (!to.is_packed() && !info.is_quantized()) return CopyTensor(values_, to, backend, slice);
  const Tensor values = values_.is_transposed ? values_.InMemory() : values_;
  const int64_t cols = to.cols();
  const int64_t row_count = ElementCount(shape_) / cols;
  EncodedRows rows(format_, cols);
  std::vector<float> floats;
  for (int64_t first = 0; first < row_count; first += rows.rows()) {
    rows.Resize(std::min(RowsInPiece(cols), row_count - first));
    values.ReadBytes(first * info.RowBytes(cols), rows.values());
    if (info.is_quantized()) {
      scales_.ReadBytes(
          first * info.GroupsInRow(cols) * SizeOf(scales_.type),
          {reinterpret_cast<char*>(rows.scales().data()), rows.scales().size_bytes()});
    }
    if (to.is_packed()) {
      rows.CopyTo(to, first);
      continue;
    }
    floats.resize(rows.rows() * cols);
    rows.Decode(floats.data());
    slice ? slice->Keep(first * cols, floats, to, backend)
          : backend.Upload(floats, to.Rows(first, rows.rows()));
  }
}

void CopyTensor(const Tensor& tensor, const Matrix& to, Backend& backend,
                const std::optional<Slice>& slice) {
  if (tensor.is_transposed) return CopyTensor(tensor.InMemory(), to, backend, slice);
  if (slice) return CopySlice(tensor, *slice, to, backend);
  const Matrix flat = to.InRowsOf(to.size()).Columns(0, tensor.size());
  if (tensor.type == ElementType::kF32 && to.device() == Device::kCpu)
    return tensor.ReadBytes(0, {flat.Row<char>(0), static_cast<size_t>(flat.bytes())});
  std::vector<float> host;
  ForEachPiece(flat, [&](int64_t first, const Matrix& piece) {
    host.resize(piece.size());
    tensor.Read(first, piece.size(), host.data());
    backend.Upload(host, piece);
  });
}

}  // namespace paddle_lite
