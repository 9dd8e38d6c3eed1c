#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace paddle_lite {

// Top-k: the indices of the `k` largest scores, in descending order. In a tie, the lower index
// comes first. It reuses the memory of `top`.
void FindTopPositions(std::span<const float> scores, int64_t k, std::vector<int32_t>& top);

}  // namespace paddle_lite
