#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/check.h"
#include "layers/peers.h"

namespace paddle_lite {

// One layer's values for some samples, on the host.
struct Column {
  std::vector<float> floats;
  std::vector<int32_t> ids;
  // For sequences: the time step at which each sample starts, and then the total number of steps.
  std::vector<int32_t> offsets;
  RowPlace place;  // With several ranks: where this rank's time steps lie in the whole batch.
  // In a regression's prediction and a forecast's target: `floats` in the target's units, without
  // rounding to float32. A `window` layer adds each sample's SeriesScale or WindowOrigin.
  std::vector<double> doubles;

  // Keeps its memory, so that refilling it allocates nothing.
  void Clear(bool sequence) {
    floats.clear();
    ids.clear();
    doubles.clear();
    offsets.assign(sequence ? 1 : 0, 0);
  }

  void EndSequence(int64_t steps) {
    Require(offsets.back() + steps <= INT32_MAX, "a batch may have at most {} steps", INT32_MAX);
    offsets.push_back(static_cast<int32_t>(offsets.back() + steps));
  }

  // Appends the samples from `first` up to `end` of `from`, which has `samples` samples in all.
  void Append(const Column& from, int64_t samples, int64_t first, int64_t end) {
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
};

// A text that is longer than its layer's max_length. The batch's column has its first window.
struct LongText {
  // How many of the text's own tokens a window of that length has room for.
  int64_t RoomIn(int64_t length) const { return length - opening - closing; }

  int column = 0;
  int64_t sample = 0;
  // How many tokens every window starts and ends with: the special ones, and the prefix.
  int32_t opening = 0;
  int32_t closing = 0;
  // The ids for its further windows. It is empty if the text is simply truncated.
  std::vector<int32_t> rest = {};
  // How many of those have been read ahead, and for each embedding the weighted sum of their
  // windows' vectors.
  int64_t read = 0;
  std::vector<std::vector<float>> sums = {};
};

struct Batch {
  int64_t samples = 0;
  std::vector<Column> columns;  // In the order of Graph::inputs(). Those not needed may be empty.
  std::span<const std::string> files;  // Each sample's path, when predicting from image files.
  // Each sample's texts, if the request has any; see KeptFields.
  std::vector<std::vector<std::string>> kept;
  RowPlace place;         // With several ranks: where this rank's samples lie in the whole batch.
  bool is_shard = false;  // Whether it is one rank's part of a batch, and not the whole.
  std::vector<LongText> long_texts = {};  // Only prediction needs them.
  // In a batch of outputs: the samples whose text was truncated, in ascending order.
  std::vector<int64_t> truncated = {};
};

// The steps of its longest column, and the further windows of its long texts.
inline int64_t TokensInBatch(const Batch& batch) {
  int64_t tokens = 0;
  for (const Column& column : batch.columns) {
    if (!column.offsets.empty()) tokens = std::max<int64_t>(tokens, column.offsets.back());
  }
  for (const LongText& text : batch.long_texts) tokens += std::ssize(text.rest);
  return tokens;
}

}  // namespace paddle_lite
