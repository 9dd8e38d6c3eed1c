// Sorts distinct 64-bit keys.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "cuda/kernels/launch.cuh"

namespace paddle_lite::gpu {

// How many of `count` sorted keys are below `key`.
__device__ inline int64_t CountBelow(const uint64_t* keys, int64_t count, uint64_t key) {
  int64_t below = 0;
  while (below < count) {
    const int64_t middle = (below + count) / 2;
    if (keys[middle] < key) {
      below = middle + 1;
    } else {
      count = middle;
    }
  }
  return below;
}

// Returns whichever of `keys` and `spare` will hold the result.
//
// This is a merge sort in which each key finds its output position by counting the smaller keys in
// the runs being merged. Each pass merges about the cube root of `count` runs, so that any batch
// takes three launches.
inline const uint64_t* SortKeys(const Context& context, uint64_t* keys, uint64_t* spare,
                                int64_t count) {
  int64_t runs_at_once = 1;
  while (runs_at_once * runs_at_once * runs_at_once < count) ++runs_at_once;
  for (int64_t pass = 0, run = 1; pass < 3; ++pass, run *= runs_at_once) {
    const int64_t merged = run * runs_at_once;
    ForItems(context, count, [keys, spare, count, run, merged] __device__(int64_t i) {
      const uint64_t key = keys[i];
      const int64_t begin = i - i % merged;
      const int64_t end = std::min(count, begin + merged);
      int64_t place = begin;
      for (int64_t start = begin; start < end; start += run) {
        place += CountBelow(keys + start, std::min(run, end - start), key);
      }
      spare[place] = key;
    });
    std::swap(keys, spare);
  }
  return keys;
}

}  // namespace paddle_lite::gpu
