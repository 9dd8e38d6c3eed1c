#include "paddle_lite/data/batch.h"

namespace paddle_lite {

void Column::Append(const Column& from, int64_t samples, int64_t first, int64_t end) {
  const bool is_sequence = !from.offsets.empty();
  const auto row_of = [&](int64_t sample) { return is_sequence ? from.offsets[sample] : sample; };
  const auto append = [&](const auto& values, auto& to) {
    if (values.empty()) return;
    const int64_t width = std::ssize(values) / row_of(samples);
    to.insert(to.end(), values.begin() + row_of(first) * width,
              values.begin() + row_of(end) * width);
  };
  append(from.floats, floats);
  append(from.ids, ids);
  append(from.doubles, doubles);
  for (int64_t sample = first; is_sequence && sample < end; ++sample)
    EndSequence(row_of(sample + 1) - row_of(sample));
}

}  // namespace paddle_lite
