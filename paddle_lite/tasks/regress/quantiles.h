#pragma once

#include <cstdint>
#include <span>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// The levels of a loss that estimates quantiles. Empty for any other loss.
std::span<const float> QuantileLevelsOf(const Node& loss);
// The index of the level nearest to 0.5, or 0 if there are none.
int64_t IndexOfMedian(std::span<const float> levels);

// Each level's estimate is learned separately, so they can cross. This sorts them, which never
// makes them worse. `rows` are whole rows of [levels, width].
void SortQuantiles(std::span<float> rows, int64_t levels, int64_t width);

}  // namespace paddle_lite
