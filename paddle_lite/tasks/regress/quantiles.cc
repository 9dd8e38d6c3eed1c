#include "paddle_lite/tasks/regress/quantiles.h"
#include <algorithm>
#include <cmath>
#include <utility>

namespace paddle_lite {

std::span<const float> QuantileLevelsOf(const Node& loss) {
  const auto& levels = loss.config->quantile_loss().levels();
  return {levels.data(), static_cast<size_t>(levels.size())};
}

int64_t IndexOfMedian(std::span<const float> levels) {
  return std::ranges::min_element(levels, {}, [](float level) { return std::abs(level - 0.5F); }) -
         levels.begin();
}

void SortQuantiles(std::span<float> rows, int64_t levels, int64_t width) {
  for (; levels > 1 && !rows.empty(); rows = rows.subspan(levels * width)) {
    // An insertion sort needs no memory, and the values are nearly in order.
    for (int64_t next = width; next < levels * width; ++next) {
      for (int64_t at = next; at >= width && rows[at] < rows[at - width]; at -= width)
        std::swap(rows[at], rows[at - width]);
    }
  }
}

}  // namespace paddle_lite
