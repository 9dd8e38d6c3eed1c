#pragma once

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

// A whole data set that the host has in memory. It is encoded now, so `inputs` may then be freed.
std::unique_ptr<BatchSource> OpenInputs(const Graph& graph, const Plan& plan, const Inputs& inputs,
                                        const Split& split, const std::string& name,
                                        const Notice& notice = {});
// The same for test data, which may have classes that training did not see.
std::unique_ptr<BatchSource> OpenTestInputs(const Graph& graph, const Plan& plan,
                                            const Inputs& inputs, const std::string& name,
                                            const Notice& notice);

// Refills `to` with the samples of `from` that have these indices.
void GatherSamples(const Graph& graph, const Batch& from, std::span<const int64_t> numbers,
                   Batch& to);

}  // namespace paddle_lite
