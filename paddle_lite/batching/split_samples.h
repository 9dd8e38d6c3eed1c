// Reads what a stratified split needs to know of each sample: its class, and its copies or group.
#pragma once

#include <span>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/split_parts.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

// The training data: the `samples` or, if there are none, the files.
struct DataToSplit {
  const ConfigFile& config;
  const Encoders& encoders;  // They need not have learned anything.
  const DataFiles& files;
  std::span<const Input> samples;
};

// Sets samples aside as StratifiedSplit does, and returns what its Finish does. `by` is not a time.
bool SetAsideByClass(const DataToSplit& data, const SplitBy& by, const Holdout& holdout,
                     std::vector<Part>& parts);

}  // namespace paddle_lite
