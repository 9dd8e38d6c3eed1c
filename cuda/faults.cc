#include "cuda/faults.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "math/sampling.h"

namespace paddle_lite::gpu {
namespace {

std::string DescribeFault(const FaultRecord& fault) {
  const auto first = static_cast<uint32_t>(fault.details[0] >> 32);
  const auto second = static_cast<int32_t>(fault.details[0]);
  const auto third = static_cast<int32_t>(fault.details[1]);
  if (fault.origin.kind == FaultKind::kBadId)
    return DescribeBadId(second, third, fault.origin.range);
  if (fault.origin.kind == FaultKind::kNoRoom) return op::DescribeLackOfRoom(second, third);
  return second == kNoRow ? DescribeZeroWeights(first)
                          : DescribeBadWeight(first, second, std::bit_cast<float>(third));
}

}  // namespace

FaultLog::FaultLog(const Stream& stream)
    : stream_(stream),
      on_device_(stream.AllocateOnDevice(sizeof(FaultRecord))),
      on_host_(stream.AllocatePinned(sizeof(FaultRecord))) {
  Clear();
}

FaultSite FaultLog::NewSite(FaultKind kind, IdRange range) {
  const auto place = static_cast<int32_t>(std::ranges::find(places_, place_) - places_.begin());
  if (place == std::ssize(places_)) places_.push_back(place_);
  return {record(), tickets_++, {kind, place, range}};
}

void FaultLog::Close() const {
  stream_.Copy(&record()->owner, &record()->closed, sizeof(AtomicWord), cudaMemcpyDeviceToDevice);
}

void FaultLog::WaitAndThrow() const {
  stream_.Copy(record(), on_host_.get(), sizeof(FaultRecord), cudaMemcpyDeviceToHost);
  stream_.Finish();
  const auto& fault = *reinterpret_cast<const FaultRecord*>(on_host_.get());
  if (fault.owner == kNoFault) return;
  Clear();
  const std::string& place = places_.at(fault.origin.place);
  throw PlacedError(place + (place.empty() ? "" : ": ") + DescribeFault(fault));
}

void FaultLog::Clear() const { stream_.Fill(record(), 0xff, sizeof(FaultRecord)); }

}  // namespace paddle_lite::gpu
