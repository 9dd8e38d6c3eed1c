#include "math/cpu/packed_weight_cache.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "math/cpu/context.h"

namespace paddle_lite::cpu {

PackedWeightCache::PackedWeightCache(std::span<const Matrix> weights, int64_t budget_bytes)
    : budget_bytes_(budget_bytes) {
  for (const Matrix& weight : weights) {
    if (weight.size() == 0 || weight.is_packed()) continue;
    weight_sizes_[weight.data()] = weight.size();
    weight_bytes_ += weight.bytes();
  }
}

int64_t PackedWeightCache::packed_bytes() const {
  const std::shared_lock lock(mutex_);
  return packed_bytes_;
}

float* PackedWeightCache::FindOrPack(const Matrix& weight, const Layout& layout, int64_t floats,
                                     const std::function<void(float*)>& pack) {
  const auto whole = weight_sizes_.find(weight.data());
  if (whole == weight_sizes_.end() || whole->second != weight.size() || !weight.contiguous())
    return nullptr;
  const Key key{weight.data(), weight.cols(), layout};
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = packed_.find(key); found != packed_.end()) return found->second;
  }
  const std::scoped_lock lock(mutex_);
  if (const auto found = packed_.find(key); found != packed_.end()) return found->second;
  auto* memory = reinterpret_cast<float*>(
      AllocateOrNull(RoundUp(floats * int64_t{sizeof(float)}, kAlignment)));
  if (memory != nullptr) pack(memory);
  return packed_[key] = memory;
}

std::byte* PackedWeightCache::AllocateOrNull(int64_t bytes) {
  // Packed weights share blocks of this size, so that each is not rounded up to a huge page.
  constexpr int64_t kPackedBlockBytes = 16 << 20;
  if (packed_bytes_ + bytes > budget_bytes_) return nullptr;
  if (bytes > std::ssize(unused_)) {
    const int64_t size = std::max(bytes, std::min(kPackedBlockBytes, weight_bytes_));
    try {
      blocks_.push_back(AllocateHostMemory(size));
    } catch (const Error&) {
      return nullptr;  // The kernel then packs a piece at a time, as it does in training.
    }
    unused_ = {blocks_.back().get(), static_cast<size_t>(size)};
  }
  std::byte* memory = unused_.data();
  unused_ = unused_.subspan(bytes);
  packed_bytes_ += bytes;
  return memory;
}

}  // namespace paddle_lite::cpu
