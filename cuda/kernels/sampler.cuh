// SampleRow (math/sampling.h) for a team of threads. The masses are integers, so it draws the same
// id as the host.
#pragma once

#include <cstdint>

#include "cuda/kernels/report.cuh"
#include "cuda/kernels/team.cuh"
#include "math/philox.h"
#include "math/sampling.h"

namespace paddle_lite::gpu {

class RowSampler {
 public:
  // `masses` must hold one value per weight.
  __device__ RowSampler(Team team, const float* weights, int64_t count, uint64_t* masses)
      : team_(team), weights_(weights), count_(count), masses_(masses) {}

  // A row that cannot be sampled is reported, and gives id 0.
  __device__ int32_t Sample(const SamplingOptions& options, uint64_t draw, const FaultSite& site,
                            int64_t row) const {
    const int32_t largest = FindLargest();
    const float weight = weights_[largest];
    if (!IsSamplingWeight(weight) || weight == 0) {
      if (team_.leads()) Report(site, row, weight == 0 ? kNoRow : largest, __float_as_int(weight));
      return 0;
    }
    if (options.temperature == 0) return largest;

    const uint64_t top_k_cutoff = options.top_k > 0 && options.top_k < count_
                                      ? FindCutoff(
                                            options.top_k, [](int64_t) { return 1; })
                                      : 0;
    uint64_t total = SetMasses(top_k_cutoff, [&](int64_t id) {
      return SamplingMass(weights_[id], weight, count_, options.temperature);
    });
    if (options.top_p < 1) {
      const auto mass = [&](int64_t id) { return masses_[id]; };
      const uint64_t wanted = TopPMass(total, options.top_p);
      total = SetMasses(FindCutoff(wanted > 0 ? wanted : 1, mass), mass);
    }
    team_.Sync();  // From here on, threads read each other's masses.
    return FindOwner(Below(total, draw));
  }

 private:
  // The id of the first bad weight if there is one, or else of the largest.
  __device__ int32_t FindLargest() const {
    const auto larger = [](uint64_t a, uint64_t b) { return a < b ? b : a; };
    uint64_t highest = 0;
    team_.ForEach(0, count_, [&](int64_t id) {
      const float weight = weights_[id];
      highest = larger(highest, SamplingRank(IsSamplingWeight(weight) ? weight : INFINITY, id));
    });
    return IdOfRank(team_.Reduce(highest, larger));
  }

  // Returns the highest rank at which the ids of that rank and above have a total `amount` of at
  // least `wanted`. The rank is found one bit at a time, which avoids a sort.
  template <typename Amount>
  __device__ uint64_t FindCutoff(uint64_t wanted, const Amount& amount) const {
    // The low half of a rank is the complement of an id, whose high bits are the same for all ids.
    const uint32_t common_bits = ~0U << (32 - __clz(static_cast<int>(count_ - 1)));
    uint64_t cutoff = common_bits;
    for (uint64_t bit = uint64_t{1} << 62; bit != 0; bit >>= 1) {
      if ((cutoff & bit) != 0) continue;
      const uint64_t reached = team_.Sum(0, count_, [&](int64_t id) -> uint64_t {
        return SamplingRank(weights_[id], id) >= (cutoff | bit) ? amount(id) : 0;
      });
      if (reached >= wanted) cutoff |= bit;
    }
    return cutoff;
  }

  // Computes the masses, with 0 for ids ranked below the cutoff, and returns their total.
  template <typename Mass>
  __device__ uint64_t SetMasses(uint64_t cutoff, const Mass& mass) const {
    return team_.Sum(0, count_, [&](int64_t id) {
      return masses_[id] = SamplingRank(weights_[id], id) >= cutoff ? mass(id) : 0;
    });
  }

  // Inverts the cumulative distribution: returns the id whose mass contains `point`.
  __device__ int32_t FindOwner(uint64_t point) const {
    int64_t begin = 0;
    for (int64_t end = count_; end - begin > 1;) {
      const int64_t middle = (begin + end) / 2;
      const uint64_t before = team_.Sum(begin, middle, [&](int64_t id) { return masses_[id]; });
      if (point < before) {
        end = middle;
      } else {
        point -= before;
        begin = middle;
      }
    }
    return static_cast<int32_t>(begin);
  }

  Team team_;
  const float* weights_;
  int64_t count_;
  uint64_t* masses_;
};

}  // namespace paddle_lite::gpu
