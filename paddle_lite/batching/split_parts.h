// Divides the training data by time, or by some other order.
#pragma once

#include <string>
#include <vector>

#include "paddle_lite/batching/split.h"
#include "paddle_lite/types/training.h"

namespace paddle_lite {

enum class SplitKind : uint8_t { kRandom, kByTime, kByGroup };

struct SplitBy {
  SplitKind kind = SplitKind::kRandom;
  std::string column = {};  // With the time or the group. The windows of a series need none.
};

// What to set aside: a fold or, if its count is 0, a share for validation.
struct Holdout {
  double share = 0;
  Fold fold = {};
};

// Where a sample lies in the order that a split cuts. For a row, both are its time, or a hash of
// its group. For a window of a time series, they are the times of its first and last target.
struct SplitKey {
  double first = 0;
  double last = 0;
};

// Sets aside a block of the samples that are still in the training part: for validation, the last.
// `parts` has each sample's part so far, or is empty.
void SetAsideInOrder(SplitKind kind, const std::vector<SplitKey>& keys, const Holdout& holdout,
                     std::vector<Part>& parts);

}  // namespace paddle_lite
