// Counter-based random numbers (Philox). Each number is a pure function of a key, a step and a
// position, so it depends on neither threads nor device, and there is no generator state to save.
#pragma once

#include <Random123/philox.h>

#include <cmath>
#include <cstdint>
#include <string_view>

#include "base/portable.h"

namespace paddle_lite {

using RandomWords = philox4x32_ctr_t;

// The Philox key for one use of `seed`, such as a layer or a parameter. It is derived from the
// name, so adding a layer or reordering a config does not change any other layer's numbers.
uint64_t RandomKey(uint64_t seed, std::string_view use);

// Returns four independent 32-bit words, in `.v`. `row` and `block` are taken modulo 2^32.
PADDLE_LITE_HOST_DEVICE inline RandomWords DrawWords(uint64_t key, int64_t step, int64_t row,
                                                     int64_t block) {
  const philox4x32_ctr_t counter = {{static_cast<uint32_t>(block), static_cast<uint32_t>(row),
                                     static_cast<uint32_t>(step),
                                     static_cast<uint32_t>(step >> 32)}};
  const philox4x32_key_t halves = {{static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32)}};
  return philox4x32(counter, halves);
}

PADDLE_LITE_HOST_DEVICE inline uint64_t Draw64(uint64_t key, int64_t step, int64_t row) {
  const RandomWords words = DrawWords(key, step, row, 0);
  return (uint64_t{words.v[1]} << 32) | words.v[0];
}

// Maps a 64-bit random number uniformly onto 0 to count - 1.
PADDLE_LITE_HOST_DEVICE inline uint64_t Below(uint64_t count, uint64_t draw) {
  return static_cast<uint64_t>((static_cast<__uint128_t>(draw) * count) >> 64);
}

// Maps a random word to a uniform float strictly between 0 and 1.
PADDLE_LITE_HOST_DEVICE inline float ToUniform(uint32_t word) {
  return (static_cast<float>(word >> 9) + 0.5F) * 0x1p-23F;
}

struct NormalPair {
  float first;
  float second;
};

// Maps two random words to two standard normal values, by the Box-Muller transform.
PADDLE_LITE_HOST_DEVICE inline NormalPair ToNormals(uint32_t radius_word, uint32_t angle_word) {
  const float radius = sqrtf(-2 * logf(ToUniform(radius_word)));
  const float angle = 6.2831853F * ToUniform(angle_word);
  return {radius * cosf(angle), radius * sinf(angle)};
}

}  // namespace paddle_lite
