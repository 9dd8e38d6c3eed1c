// Tokens, and the limits on tokenizers and their texts, which docs/tokenizers.md states.
#pragma once

#include <cstddef>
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

inline constexpr size_t kMaxTokenizerBytes = 128 << 20;
inline constexpr int32_t kMaxTokenizerIds = 4'000'000;  // Also of merges.
inline constexpr size_t kMaxTokenBytes = 2048;
inline constexpr int kMaxTokenizerSteps = 64;  // Of each kind: normalizers, decoders and so on.
inline constexpr size_t kMaxTemplateTokens = 1024;
inline constexpr size_t kMaxTokenizedTextBytes = 16 << 20;

// How large normalizers, pre-tokenizers and decoders may make a text. Real ones stay well below:
// NFKD can turn 3 bytes into 33, and byte-level spelling doubles that.
inline size_t MaxExpandedBytes(size_t bytes) { return 32 * bytes + 1024; }

}  // namespace paddle_lite::subwords
