#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// The levels of a loss that estimates quantiles. Empty for any other loss.
inline std::span<const float> QuantileLevelsOf(const Node& loss) {
  const auto& levels = loss.config->quantile_loss().levels();
  return {levels.data(), static_cast<size_t>(levels.size())};
}

// The index of the level nearest to 0.5, or 0 if there are none.
inline int64_t IndexOfMedian(std::span<const float> levels) {
  return std::ranges::min_element(levels, {}, [](float level) { return std::abs(level - 0.5F); }) -
         levels.begin();
}

// Each level's estimate is learned separately, so they can cross. This sorts them, which never
// makes them worse. `rows` are whole rows of [levels, width].
inline void SortQuantiles(std::span<float> rows, int64_t levels, int64_t width) {
  for (; levels > 1 && !rows.empty(); rows = rows.subspan(levels * width)) {
    // An insertion sort needs no memory, and the values are nearly in order.
    for (int64_t next = width; next < levels * width; ++next) {
      for (int64_t at = next; at >= width && rows[at] < rows[at - width]; at -= width)
        std::swap(rows[at], rows[at - width]);
    }
  }
}

}  // namespace paddle_lite
