#pragma once

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

// The data layer with a `history` block, or null.
const Node* FindHistory(const Graph& graph);

// Training data from a log of users' items, which is in `samples` or else in the request's files.
// The split chooses users and not rows: their last items are its samples, and training has all the
// others.
std::unique_ptr<BatchSource> OpenHistories(const DataRequest& request,
                                           std::span<const Input> samples);

}  // namespace paddle_lite
