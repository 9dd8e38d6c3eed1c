#include "paddle_lite/inference/top_positions.h"
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace paddle_lite {

void FindTopPositions(std::span<const float> scores, int64_t k, std::vector<int32_t>& top) {
  // NaN ranks last, which also keeps the comparison a strict weak order.
  const auto rank = [scores](int32_t at) {
    return std::pair(std::isnan(scores[at]) ? INFINITY : -scores[at], at);
  };
  top.resize(std::min(k, std::ssize(scores)));
  std::iota(top.begin(), top.end(), 0);
  std::ranges::make_heap(top, {}, rank);  // The heap's front is the worst score kept so far.
  for (auto at = static_cast<int32_t>(top.size()); !top.empty() && at < std::ssize(scores); ++at) {
    if (rank(at) >= rank(top.front())) continue;
    std::ranges::pop_heap(top, {}, rank);
    top.back() = at;
    std::ranges::push_heap(top, {}, rank);
  }
  std::ranges::sort_heap(top, {}, rank);
}

}  // namespace paddle_lite
