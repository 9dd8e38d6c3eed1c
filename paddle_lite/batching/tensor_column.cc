#include "paddle_lite/batching/tensor_column.h"

#include <algorithm>
#include <cmath>

namespace paddle_lite {
namespace {

Shape WithoutUnitAxes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

// Calls fail(index, value) on the first element that is not `valid`.
template <typename T, typename Valid, typename OnFailure>
void CheckElements(const Tensor& tensor, const Valid& valid, const OnFailure& fail) {
  std::vector<T> piece(4096);
  for (int64_t first = 0; first < tensor.size(); first += std::ssize(piece)) {
    const int64_t count = std::min(std::ssize(piece), tensor.size() - first);
    tensor.Read(first, count, piece.data());
    for (int64_t i = 0; i < count; ++i) {
      if (!valid(piece[i])) fail(first + i, piece[i]);
    }
  }
}

}  // namespace

// A flat sample fits any shape of its size, but [4, 3] for [3, 4] is most likely a mistake.
bool TensorColumn::Fits(const Tensor& tensor) const {
  if (tensor.shape.empty()) return false;
  const Shape got = WithoutUnitAxes({tensor.shape.begin() + 1, tensor.shape.end()});
  const Shape expected = WithoutUnitAxes(node_->type().shape);
  return got == expected || (std::min(got.size(), expected.size()) == 1 &&
                             ElementCount(got) == ElementCount(expected));
}

void TensorColumn::Append(Part part, bool finite_only) {
  const ArgumentType& type = node_->type();
  Require(Fits(part.values),
          "{}: {}: expected {} of shape {} along the first axis, got a tensor of shape {}",
          part.file, node_->place, type.sequence ? "steps" : "samples", ToString(type.shape),
          ToString(part.values.shape));
  Require(!type.ids || !IsFloat(part.values.type),
          "{}: {}: expected integer ids such as I32 or I64, got {}", part.file, node_->place,
          ToString(part.values.type));
  Stored stored{std::move(part)};
  if (type.sequence) stored.offsets = ReadOffsets(stored.part);
  stored.end =
      samples() + (type.sequence ? std::ssize(stored.offsets) - 1 : stored.part.values.shape[0]);
  CheckValues(stored, finite_only);
  parts_.push_back(std::move(stored));
}

std::vector<int64_t> TensorColumn::ReadOffsets(const Part& part) const {
  const std::string name = node_->name() + ".lengths";
  Require(part.lengths && part.lengths->shape.size() == 1 && !IsFloat(part.lengths->type),
          "{}: {}: a sequence needs a tensor \"{}\" with one integer for each sample", part.file,
          node_->place, name);
  std::vector<int64_t> offsets(part.lengths->size() + 1, 0);
  part.lengths->Read(0, part.lengths->size(), offsets.data() + 1);
  const int64_t steps = part.values.shape[0];
  for (size_t i = 1; i < offsets.size(); ++i) {
    Require(offsets[i] >= 0 && offsets[i] <= steps - offsets[i - 1],
            "{}: sample {}: \"{}\" gives a length of {}, but {} of the {} steps are left",
            part.file, i - 1, name, offsets[i], steps - offsets[i - 1], steps);
    offsets[i] += offsets[i - 1];
  }
  Require(offsets.back() == steps, "{}: \"{}\" adds up to {}, but \"{}\" has {} steps", part.file,
          name, offsets.back(), node_->name(), steps);
  return offsets;
}

void TensorColumn::CheckValues(const Stored& stored, bool finite_only) const {
  const ArgumentType& type = node_->type();
  const auto fail = [&](int64_t index, const std::string& problem) {
    int64_t sample = index / type.width();
    if (type.sequence)
      sample = std::ranges::upper_bound(stored.offsets, sample) - stored.offsets.begin() - 1;
    Fail("{}: sample {}: {}: {}", stored.part.file, sample, node_->place, problem);
  };
  if (type.ids) {
    CheckElements<int64_t>(
        stored.part.values, [&](int64_t id) { return type.Allows(id); },
        [&](int64_t index, int64_t id) { fail(index, type.ids->DescribeOutside(id)); });
  } else if (finite_only && IsFloat(stored.part.values.type)) {
    CheckElements<float>(
        stored.part.values, [](float value) { return std::isfinite(value); },
        [&](int64_t index, float value) {
          fail(index, fmt::format("expected a finite number, got {}", value));
        });
  }
}

TensorColumn::Place TensorColumn::Locate(int64_t sample) const {
  const auto stored = std::ranges::upper_bound(parts_, sample, {}, &Stored::end);
  if (stored != parts_.begin()) sample -= std::prev(stored)->end;
  if (!node_->type().sequence) return {stored->part, sample, 1};
  return {stored->part, stored->offsets[sample],
          stored->offsets[sample + 1] - stored->offsets[sample]};
}

void TensorColumn::PrefetchSample(int64_t sample) const {
  constexpr int64_t kMostBytes = 1024;  // The hardware prefetcher takes over from there.
  const Place place = Locate(sample);
  if (place.part.values.file) return;
  const int64_t row_bytes = node_->type().width() * SizeOf(place.part.values.type);
  const char* start = place.part.values.data + place.first_row * row_bytes;
  for (int64_t at = 0; at < std::min(kMostBytes, place.rows * row_bytes); at += kAlignment)
    __builtin_prefetch(start + at, /*rw=*/0, /*locality=*/2);
}

void TensorColumn::MakeRoom(std::span<const int64_t> samples, Column& to) const {
  const ArgumentType& type = node_->type();
  to.offsets.assign(type.sequence ? 1 : 0, 0);
  if (type.sequence) {
    for (const int64_t sample : samples) to.EndSequence(StepsOf(sample));
  }
  const int64_t size = (type.sequence ? to.offsets.back() : std::ssize(samples)) * type.width();
  to.ids.resize(type.ids ? size : 0);
  to.floats.resize(type.ids ? 0 : size);
}

void TensorColumn::CopySamples(std::span<const int64_t> samples, Range part, Column& to) const {
  constexpr int64_t kSamplesAhead = 2;
  const ArgumentType& type = node_->type();
  const int64_t width = type.width();
  for (int64_t i = part.begin; i < part.end; ++i) {
    if (i + kSamplesAhead < part.end) PrefetchSample(samples[i + kSamplesAhead]);
    const Place place = Locate(samples[i]);
    const int64_t start = (type.sequence ? to.offsets[i] : i) * width;
    if (type.ids) {
      place.part.values.Read(place.first_row * width, place.rows * width, to.ids.data() + start);
      continue;
    }
    const std::span<float> values = std::span(to.floats).subspan(start, place.rows * width);
    place.part.values.Read(place.first_row * width, std::ssize(values), values.data());
    if (place.part.divisor == 1) continue;
    for (const float divisor = place.part.divisor; float& value : values) value /= divisor;
    if (image_) image_->Normalize(values);
  }
}

}  // namespace paddle_lite
