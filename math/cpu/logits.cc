#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/logits.cc"
#include "math/cpu/logits.h"

#include <hwy/foreach_target.h>

#include "math/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

// It finds the block that holds the answer, and searches only that one value by value.
int64_t ArgMaxOfRow(const float* x, int64_t count) {
  constexpr int64_t kBlock = 512;
  float largest = -INFINITY;
  const float* best_block = x;
  for (const float* block = x; block < x + count; block += std::min(kBlock, x + count - block)) {
    Real block_largest = -INFINITY;
    Condition all_numbers = Real(0.0F) <= 0.0F;
    ForChunks(std::min(kBlock, x + count - block), [&](auto chunk) HWY_ATTR {
      const Real value = chunk.Padded(chunk.Load(block), -INFINITY);
      block_largest = hn::Max(block_largest.lanes, value.lanes);
      all_numbers = hn::And(all_numbers, value <= INFINITY);
    });
    if (!hn::AllTrue(Tag(), all_numbers))
      return std::find_if(block, x + count, [](float value) { return std::isnan(value); }) - x;
    if (const float found = MaxOfLanes(block_largest); found > largest) {
      largest = found;
      best_block = block;
    }
  }
  return std::find(best_block, x + count, largest) - x;
}

double ExpAndSumOfRow(const float* x, int64_t count, float largest, float scale, float* y) {
  return Sum(count, [=](auto chunk) HWY_ATTR {
    const Real shifted = chunk.Padded(chunk.Load(x), largest) - largest;
    const Real weight = ExpOfNonPositive(shifted * scale);
    chunk.Store(weight, y);
    return weight;
  });
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paddle_lite::cpu {

HWY_EXPORT(ArgMaxOfRow);
HWY_EXPORT(ExpAndSumOfRow);

int64_t ArgMax(std::span<const float> x) {
  return HWY_DYNAMIC_DISPATCH(ArgMaxOfRow)(x.data(), std::ssize(x));
}

double ExpAndSum(std::span<const float> x, float largest, float scale, float* y) {
  return HWY_DYNAMIC_DISPATCH(ExpAndSumOfRow)(x.data(), std::ssize(x), largest, scale, y);
}

}  // namespace paddle_lite::cpu
#endif
