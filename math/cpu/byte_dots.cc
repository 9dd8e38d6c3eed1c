#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "math/cpu/byte_dots.cc"
#include "math/cpu/byte_dots.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace paddle_lite::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE int32_t DotOfBytes(const int8_t* a, const int8_t* b, int64_t length) {
#if HWY_TARGET == HWY_SCALAR
  int32_t sum = 0;
  for (int64_t i = 0; i < length; ++i) sum += a[i] * b[i];
  return sum;
#else
  const hn::CappedTag<int16_t, kByteDotUnit> shorts;
  const hn::Rebind<int8_t, decltype(shorts)> bytes;
  const hn::Repartition<int32_t, decltype(shorts)> ints;
  auto sums = hn::Zero(ints);
  auto other_sums = hn::Zero(ints);
  for (int64_t i = 0; i < length; i += static_cast<int64_t>(hn::Lanes(shorts))) {
    sums = hn::ReorderWidenMulAccumulate(ints, hn::PromoteTo(shorts, hn::LoadU(bytes, a + i)),
                                         hn::PromoteTo(shorts, hn::LoadU(bytes, b + i)), sums,
                                         other_sums);
  }
  return hn::GetLane(hn::SumOfLanes(ints, hn::Add(sums, other_sums)));
#endif
}

void DotsOfByteRows(const int8_t* query, int64_t length, const int8_t* first, int64_t stride,
                    const int32_t* rows, int64_t count, float* dots) {
  constexpr int64_t kRowsAhead = 8;
  constexpr int64_t kLine = 64;
  // The processor streams the rest of a longer vector by itself.
  const int64_t prefetched = std::min(stride, 8 * kLine);
  for (int64_t i = -kRowsAhead; i < count; ++i) {
    if (i + kRowsAhead < count) {
      const int8_t* row = first + rows[i + kRowsAhead] * stride;
      for (int64_t at = 0; at < prefetched; at += kLine) __builtin_prefetch(row + at);
      __builtin_prefetch(row + stride - 1);
    }
    if (i >= 0) dots[i] = static_cast<float>(DotOfBytes(query, first + rows[i] * stride, length));
  }
}

}  // namespace
}  // namespace paddle_lite::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paddle_lite::cpu {

HWY_EXPORT(DotsOfByteRows);

void ByteDots(std::span<const int8_t> query, const int8_t* first, int64_t stride,
              std::span<const int32_t> rows, float* dots) {
  HWY_DYNAMIC_DISPATCH(DotsOfByteRows)
  (query.data(), std::ssize(query), first, stride, rows.data(), std::ssize(rows), dots);
}

}  // namespace paddle_lite::cpu
#endif
