#include "math/sampling.h"

#include <algorithm>
#include <functional>

#include "base/check.h"
#include "math/philox.h"

namespace paddle_lite {
namespace {

int32_t FindLargestWeight(std::span<const float> weights, int64_t row) {
  const auto bad = std::ranges::find_if_not(weights, IsSamplingWeight);
  if (bad != weights.end()) throw Error(DescribeBadWeight(row, bad - weights.begin(), *bad));
  const auto largest = std::ranges::max_element(weights);
  if (*largest == 0) throw Error(DescribeZeroWeights(row));
  return static_cast<int32_t>(largest - weights.begin());
}

// Returns the lowest SamplingRank that top_k and top_p keep.
uint64_t FindCutoff(std::span<const float> weights, const uint64_t* masses,
                    const SamplingOptions& options, uint64_t* ranks) {
  const int64_t count = std::ssize(weights);
  const int64_t kept = options.top_k > 0 ? std::min<int64_t>(options.top_k, count) : count;
  if (kept == count && options.top_p >= 1) return 0;

  for (int64_t id = 0; id < count; ++id) ranks[id] = SamplingRank(weights[id], id);
  std::nth_element(ranks, ranks + kept - 1, ranks + count, std::greater());
  if (options.top_p >= 1) return ranks[kept - 1];

  uint64_t total = 0;
  for (int64_t i = 0; i < kept; ++i) total += masses[IdOfRank(ranks[i])];
  // A heap yields the few largest without sorting the long tail.
  std::make_heap(ranks, ranks + kept);
  const uint64_t wanted = TopPMass(total, options.top_p);
  uint64_t reached = masses[IdOfRank(ranks[0])];
  for (int64_t left = kept; reached < wanted; --left) {
    std::pop_heap(ranks, ranks + left);
    reached += masses[IdOfRank(ranks[0])];
  }
  return ranks[0];
}

}  // namespace

std::string DescribeBadWeight(int64_t row, int64_t id, float weight) {
  return fmt::format("row {}: expected finite weights that are not negative, got {} for id {}", row,
                     weight, id);
}

std::string DescribeZeroWeights(int64_t row) {
  return fmt::format("row {}: expected a weight above zero, got only zeros", row);
}

int32_t SampleRow(std::span<const float> weights, const SamplingOptions& options, uint64_t draw,
                  int64_t row, uint64_t* scratch) {
  const int32_t largest = FindLargestWeight(weights, row);
  if (options.temperature == 0) return largest;

  const int64_t count = std::ssize(weights);
  uint64_t* masses = scratch;
  for (int64_t id = 0; id < count; ++id) {
    masses[id] = SamplingMass(weights[id], weights[largest], count, options.temperature);
  }
  const uint64_t cutoff = FindCutoff(weights, masses, options, scratch + count);

  uint64_t total = 0;
  for (int64_t id = 0; id < count; ++id) {
    if (SamplingRank(weights[id], id) >= cutoff) total += masses[id];
    masses[id] = total;
  }
  return static_cast<int32_t>(std::upper_bound(masses, masses + count, Below(total, draw)) -
                              masses);
}

}  // namespace paddle_lite
