// How large a file's parts may be. Each is checked before memory is taken for it, and is stated in
// docs/files.md.
#pragma once

#include <cstdint>
#include <string_view>

namespace paddle_lite {

inline constexpr int64_t kMaxConfigBytes = 4 << 20;
inline constexpr int64_t kMaxConfigLines = 500'000;
inline constexpr int64_t kMaxConfigTokens = 1'000'000;
inline constexpr int64_t kMaxConfigBlocks = 100'000;
// The options, tokens and values that expanding a config's blocks may read, in all.
inline constexpr int64_t kMaxExpansionWork = 10'000'000;
inline constexpr int kMaxLayers = 30'000;
inline constexpr int kMaxNesting = 32;  // Of a config's blocks, and of JSON.
inline constexpr int64_t kMaxJsonValues = 1 << 20;
inline constexpr int64_t kMaxHeaderBytes = 16 << 20;  // Of a safetensors file.
inline constexpr int kMaxAxes = 32;

// Of tensors that a model does not store but makes as it loads. A larger file may make its own
// size.
inline constexpr int64_t kAlwaysMadeBytes = 256 << 20;

// A gzipped tensor may always unpack to this size, and beyond it to so many times its file's. Real
// data shrinks some tenfold, and data that is made to exhaust memory a thousandfold.
inline constexpr int64_t kAlwaysUnpackedBytes = 128 << 20;
inline constexpr int64_t kMaxUnpackRatio = 100;

// A parsed value takes dozens of times the bytes of its text, so this looks at the text first.
void CheckJsonLimits(std::string_view json);

}  // namespace paddle_lite
