// SIMD dot products of vectors of bytes in host memory, for searching.
#pragma once

#include <cstdint>
#include <span>

namespace paddle_lite::cpu {

// A vector's length has to be a multiple of this.
inline constexpr int64_t kByteDotUnit = 32;

// Sets dots[i] to the dot product of `query` with the vector at `first + rows[i] * stride`. The
// rows may lie anywhere in a large table, since each is prefetched well before its turn.
void ByteDots(std::span<const int8_t> query, const int8_t* first, int64_t stride,
              std::span<const int32_t> rows, float* dots);

}  // namespace paddle_lite::cpu
