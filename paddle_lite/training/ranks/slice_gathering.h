#pragma once

#include <functional>

#include "paddle_lite/model/model_writer.h"
#include "paddle_lite/network/ranks.h"

namespace paddle_lite {

// Calls `write` on rank 0, while the other ranks send it their slices of the weights and of the
// checkpoint's `state`. They come a piece at a time, so no rank ever holds such a tensor whole.
// All ranks return once `write` has.
void WriteOnRank0(const Ranks& ranks, const Network& network, const NamedMatrices& state,
                  const std::function<void(const GatherTensor&)>& write);

}  // namespace paddle_lite
