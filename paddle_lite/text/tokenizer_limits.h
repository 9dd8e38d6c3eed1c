// Limits on tokenizers and their texts. docs/tokenizers.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace paddle_lite::subwords {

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
