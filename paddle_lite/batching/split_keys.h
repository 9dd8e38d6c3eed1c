// Reads what a split by time, by group or into folds needs to know about the training data.
#pragma once

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/split_parts.h"

namespace paddle_lite {

// The windows of a time series are split by time, unless the config names a group.
SplitKind ChooseSplitKind(const ConfigFile& config);

// A key for each of the `samples` or, if there are none, for each sample of the files.
std::vector<SplitKey> ReadSplitKeys(const ConfigFile& config, const DataFiles& files,
                                    std::span<const Input> samples);

}  // namespace paddle_lite
