// What a micro-kernel takes to multiply a few rows of activations by a few panels of a packed
// weight (see Packing), and the choice among the integer micro-kernels.

#pragma once

#include <cstddef>
#include <span>

#include "math/weight_format.h"

namespace paddle_lite::cpu {

// A strip is the panels, and so the columns of the result, that a tile covers.
inline constexpr int64_t kPanelsInStrip = 4;
inline constexpr int64_t kColsInStrip = kPanelsInStrip * kPanelRows;

// Floats are summed in runs of this many terms, and then the runs are summed. One long chain would
// round every term to the precision of the largest so far, which GPT-2's outliers make poor.
inline constexpr int64_t kTermsInRun = 128;

// A group of activations, rotated as a weight's groups are, and rounded to integers.
struct QuantizedGroup {
  int8_t values[kGroupSize];
  float scale;
  // Minus the weight's zero point times the sum of `values`. Starting a dot product from this lets
  // it use the weights as the unsigned numbers that are stored.
  int32_t correction;
};

struct PanelTile {
  int64_t rows;
  int64_t panels;  // 1 to kPanelsInStrip.
  int64_t depth;   // For a quantised weight, a multiple of kGroupSize.
  // For a weight of floats: row r of the activations starts at a + r * a_stride.
  const float* a;
  // For a quantised weight: group g of row r is groups[g * a_stride + r].
  const QuantizedGroup* groups;
  int64_t a_stride;
  const std::byte* words;  // The first word to use in the first panel.
  int64_t panel_bytes;
  // [rows, kColsInStrip], aligned. Each sum takes its terms in order, so tiles of any height, and
  // any division of the depth between runs, give the same bits.
  float* sums;
  bool continues;  // Whether `sums` holds earlier terms.
  // With each word that it reads from a panel, a kernel prefetches from the panel of that number at
  // `ahead`, and advances by `ahead_step` bytes. The addresses need not be valid.
  uintptr_t ahead;
  int64_t ahead_step;
};

[[gnu::always_inline]] inline void PrefetchWeights(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
  __builtin_prefetch(reinterpret_cast<const void*>(address), /*rw=*/0, /*locality=*/2);
}

// Without this in a kernel's outer loop, GCC computes the address of every sum before the loop, and
// spills them all.
[[gnu::always_inline]] inline void HideFromOptimizer(float*& pointer) {
  asm volatile("" : "+r"(pointer));
}

struct IntegerKernel {
  const char* name;
  int64_t vector_bytes;
  int64_t tile_rows;
  int32_t largest_activation;  // Activations are rounded to at most this magnitude.
  void (*int8)(const PanelTile&);
  void (*int4)(const PanelTile&);
};

// Those that this processor can run, fastest first. The last is plain C++, with no vectors.
std::span<const IntegerKernel> SupportedIntegerKernels();

}  // namespace paddle_lite::cpu
