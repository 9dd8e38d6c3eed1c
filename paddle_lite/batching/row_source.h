#pragma once

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// Data in files of text. What fits the buffer is read once; more is read anew on each pass.
std::unique_ptr<BatchSource> OpenRowSource(const DataRequest& request);

// Has `encoders` learn from the rows of `files` that `split` does not hold out.
void LearnFromRows(const DataFiles& files, const Split& split,
                   const std::vector<Encoder*>& encoders);

}  // namespace paddle_lite
