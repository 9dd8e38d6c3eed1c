#pragma once

#include <xxhash.h>

#include <array>
#include <bit>
#include <cstddef>
#include <string_view>

namespace paddle_lite {

// A 128-bit hash, by which a store knows a text that it has seen before.
using Digest = std::array<std::byte, 16>;

inline Digest DigestOf(std::string_view text) {
  XXH128_canonical_t bytes;
  XXH128_canonicalFromHash(&bytes, XXH3_128bits(text.data(), text.size()));
  return std::bit_cast<Digest>(bytes);
}

}  // namespace paddle_lite
