#pragma once

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// Batches from text files or image files. Data that fits in `buffer_mb` is read once and kept.
// Larger data is streamed in each epoch, through a shuffle buffer of that size. If it is
// sorted, it comes from a ShuffleFile.
std::unique_ptr<BatchSource> OpenRowSource(const DataRequest& request);

// Fits `encoders` to the rows of `files`. Rows that `split` holds out give only their class names.
void LearnFromRows(const DataFiles& files, const Split& split,
                   const std::vector<Encoder*>& encoders);

}  // namespace paddle_lite
