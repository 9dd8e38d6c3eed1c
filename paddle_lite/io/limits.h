// Limits on the size of a file's parts. Each is checked before memory is allocated, and is stated
// in docs/files.md.
#pragma once

#include <cstdint>

#include "base/json_limits.h"

namespace paddle_lite {

inline constexpr int64_t kMaxConfigBytes = 4 << 20;
inline constexpr int64_t kMaxConfigLines = 500'000;
inline constexpr int64_t kMaxConfigTokens = 1'000'000;
inline constexpr int64_t kMaxConfigBlocks = 100'000;
// The options, tokens and values that expanding a config's blocks may read, in all.
inline constexpr int64_t kMaxExpansionWork = 10'000'000;
inline constexpr int kMaxLayers = 30'000;
inline constexpr int64_t kMaxHeaderBytes = 16 << 20;  // For a safetensors file's header.
inline constexpr int kMaxAxes = 32;

// Some tensors are not stored but computed when a model loads. They may take this many bytes, or as
// many as the model's file if that is larger.
inline constexpr int64_t kAlwaysMadeBytes = 256 << 20;

// A gzipped tensor may decompress to this size, or to kMaxUnpackRatio times its file's size if that
// is larger. Real data compresses about tenfold, and a decompression bomb about a thousandfold.
inline constexpr int64_t kAlwaysUnpackedBytes = 128 << 20;
inline constexpr int64_t kMaxUnpackRatio = 100;

}  // namespace paddle_lite
