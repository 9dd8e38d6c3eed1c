// Divides the training data by time, by group or by class.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/split.h"
#include "paddle_lite/types/inputs.h"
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

bool HasWindows(const ConfigFile& config);

// The windows of a time series are split by time, unless the config names a group.
SplitBy ChooseValidationSplit(const ConfigFile& config);
SplitBy ChooseFoldSplit(const ConfigFile& config, const Fold& fold);

// The training data: the `samples` or, if there are none, the files.
struct DataToSplit {
  const ConfigFile& config;
  // They need not have learned anything. Those that a model brought cut series by its calendars.
  const Encoders& encoders;
  const DataFiles& files;
  std::span<const Input> samples;
};

// Sets aside a block of the samples that are still in the training part: for validation, the last.
// `parts` has each sample's part so far, or is empty.
void SetAsideInOrder(const DataToSplit& data, const SplitBy& by, const Holdout& holdout,
                     std::vector<Part>& parts);

// Sets samples aside as StratifiedSplit does, and returns what its Finish does. `by` is not a time.
bool SetAsideByClass(const DataToSplit& data, const SplitBy& by, const Holdout& holdout,
                     std::vector<Part>& parts);

}  // namespace paddle_lite
