#pragma once

#include <functional>
#include <vector>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/search/towers.h"

namespace paddle_lite {

// Calls body(the node's vectors, the batch) for each batch of the files, and returns how many
// samples there were.
int64_t EmbedFiles(const ExecutionContext& context, int node, const DataFiles& files,
                   const KeptFields& kept,
                   const std::function<void(std::span<float>, const Batch&)>& body);

// A candidate in a file of text is named by the first column that its tower reads.
NamedVectors EmbedCandidateFiles(const ExecutionContext& context, int node, const DataFiles& files);

}  // namespace paddle_lite
