#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "layers/peers.h"
#include "math/check.h"

namespace paddle_lite {

// One layer's values for some samples, on the host.
struct Column {
  std::vector<float> floats;
  std::vector<int32_t> ids;
  std::vector<int32_t>
      offsets;     // For sequences: where each sample's steps start, and the last end.
  RowPlace place;  // Of a sequence's steps, if the batch is a rank's share.

  // Keeps its memory, so that refilling it allocates nothing.
  void Clear(bool sequence) {
    floats.clear();
    ids.clear();
    offsets.assign(sequence ? 1 : 0, 0);
  }

  void EndSequence(int64_t steps) {
    Require(offsets.back() + steps <= INT32_MAX, "a batch may have at most {} steps", INT32_MAX);
    offsets.push_back(static_cast<int32_t>(offsets.back() + steps));
  }
};

struct Batch {
  int64_t samples = 0;
  std::vector<Column> columns;  // In the order of Graph::inputs(). Those not needed may be empty.
  std::span<const std::string> files;  // In prediction from image files: that of each sample.
  RowPlace place;                      // Of the samples, if they are a rank's share.
};

}  // namespace paddle_lite
