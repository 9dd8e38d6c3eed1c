#include "paddle_lite/types/prediction.h"
#include <algorithm>
#include "base/check.h"

namespace paddle_lite {
namespace {

template <typename T>
std::span<const T> PartOfSample(const Output& output, std::span<const T> all, int64_t sample) {
  Require(sample >= 0 && sample < output.samples, "there is no sample {}: \"{}\" has {}", sample,
          output.layer, output.samples);
  if (all.empty()) return {};
  const auto first_row = [&](int64_t i) { return output.offsets.empty() ? i : output.offsets[i]; };
  const int64_t width = std::ssize(all) / first_row(output.samples);
  return all.subspan(first_row(sample) * width,
                     (first_row(sample + 1) - first_row(sample)) * width);
}

}  // namespace

std::span<const float> Output::FloatsOf(int64_t sample) const {
  return PartOfSample(*this, floats, sample);
}

std::span<const double> Output::DoublesOf(int64_t sample) const {
  return PartOfSample(*this, doubles, sample);
}

std::span<const int32_t> Output::IdsOf(int64_t sample) const {
  return PartOfSample(*this, ids, sample);
}

std::span<const Label> Output::LabelsOf(int64_t sample) const {
  return PartOfSample(*this, labels, sample);
}

bool Output::IsTruncated(int64_t sample) const {
  return std::ranges::binary_search(truncated, sample);
}

}  // namespace paddle_lite
