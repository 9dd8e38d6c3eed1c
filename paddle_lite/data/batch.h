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
  // For sequences: the time step at which each sample starts, and then the total number of steps.
  std::vector<int32_t> offsets;
  RowPlace place;  // With several ranks: where this rank's time steps lie in the whole batch.
  // Only in a regression's prediction: `floats` in the target's units, without rounding to float32.
  std::vector<double> doubles;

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
  std::span<const std::string> files;  // Each sample's path, when predicting from image files.
  // Each sample's texts, if the request has any; see KeptFields.
  std::vector<std::vector<std::string>> kept;
  RowPlace place;         // With several ranks: where this rank's samples lie in the whole batch.
  bool is_shard = false;  // Whether it is one rank's part of a batch, and not the whole.
};

}  // namespace paddle_lite
