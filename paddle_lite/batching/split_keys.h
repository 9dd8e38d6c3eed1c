// Reads what a split in the order of times or of groups needs to know about the training data.
#pragma once

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/split_parts.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

bool HasWindows(const ConfigFile& config);

// The windows of a time series are split by time, unless the config names a group.
SplitBy ChooseValidationSplit(const ConfigFile& config);
SplitBy ChooseFoldSplit(const ConfigFile& config, const Fold& fold);

// A key for each of the `samples` or, if there are none, for each sample of the files. Encoders
// that a model brought cut series by its calendars.
std::vector<SplitKey> ReadSplitKeys(const ConfigFile& config, const Encoders& encoders,
                                    const SplitBy& by, const DataFiles& files,
                                    std::span<const Input> samples);

}  // namespace paddle_lite
