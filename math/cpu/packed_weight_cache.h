#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <shared_mutex>
#include <span>
#include <tuple>
#include <vector>

#include "base/usable_memory.h"
#include "math/backend.h"

namespace paddle_lite::cpu {

// Holds copies of a model's float32 weights in the layouts that the CPU kernels read, so that they
// are packed once instead of in every prediction. It serves the weights that loading has not
// packed: those of convolutions, and those of a model that comes straight from training. A weight
// is packed when a kernel first asks for it. The back ends of any number of threads may share one
// cache.
class PackedWeightCache {
 public:
  enum class Format : uint8_t { kGemm, kIm2col, kDepthwise, kWinograd };

  // Together with a weight's address and shape, this decides the packed values.
  struct Layout {
    Format format;
    int64_t groups = 0;  // For a convolution.
    int64_t taps = 0;    // For a convolution.

    auto operator<=>(const Layout&) const = default;
  };

  // The weights must not change or be freed while the cache is in use. The packed copies take at
  // most `budget_bytes`.
  explicit PackedWeightCache(std::span<const Matrix> weights,
                             int64_t budget_bytes = UsableMemory() / 4);

  // Returns the packed copy of a weight, which has `floats` values. The first call makes it with
  // pack(memory). Returns null if `weight` is not the whole of one of the weights, or if the copy
  // does not fit in the budget or in memory.
  template <typename Pack>
  float* Get(const Matrix& weight, const Layout& layout, int64_t floats, const Pack& pack) {
    return FindOrPack(weight, layout, floats, std::cref(pack));
  }

  int64_t packed_bytes() const;

 private:
  using Key = std::tuple<const void*, int64_t, Layout>;

  float* FindOrPack(const Matrix& weight, const Layout& layout, int64_t floats,
                    const std::function<void(float*)>& pack);
  std::byte* AllocateOrNull(int64_t bytes);

  std::map<const void*, int64_t> weight_sizes_;
  int64_t weight_bytes_ = 0;
  int64_t budget_bytes_;

  mutable std::shared_mutex mutex_;  // Guards the members below.
  std::map<Key, float*> packed_;
  int64_t packed_bytes_ = 0;
  std::vector<Memory> blocks_;
  std::span<std::byte> unused_;  // The rest of the last block.
};

}  // namespace paddle_lite::cpu
