#pragma once

#include <cstdint>

namespace paddle_lite::subwords {

// The bytes from `begin` up to, but not including, `end`.
struct ByteRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  bool operator==(const ByteRange&) const = default;
};

struct Token {
  int32_t id = 0;
  ByteRange offsets;  // In its own text of a pair. Empty for a token that the template adds.
  int32_t type = 0;   // The token type, or segment. BERT gives the second text of a pair type 1.
};

}  // namespace paddle_lite::subwords
