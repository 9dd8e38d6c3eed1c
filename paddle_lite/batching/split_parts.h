// Divides the training data by time, by group or into folds.
#pragma once

#include <vector>

#include "paddle_lite/api/training.h"
#include "paddle_lite/batching/split.h"

namespace paddle_lite {

enum class SplitKind : uint8_t { kRandom, kByTime, kByGroup };

// Where a sample lies in the order that a split cuts. For a row, both are its time, or a hash of
// its group. For a window of a time series, they are the times of its first and last target.
struct SplitKey {
  double first = 0;
  double last = 0;
};

// Sets the fold aside first, and then holds out `share` of the rest for validation.
std::vector<Part> DivideIntoParts(SplitKind kind, const std::vector<SplitKey>& keys, double share,
                                  const Fold& fold);

}  // namespace paddle_lite
