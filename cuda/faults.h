// A kernel cannot throw. It notes bad data in a record on the device and carries on safely, and the
// host reads the record whenever it waits anyway.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cuda/runtime.h"
#include "math/id_range.h"

namespace paddle_lite::gpu {

// What the three numbers of a report mean.
enum class FaultKind : uint8_t {
  kBadId,      // The id's position, its row, and the id.
  kBadWeight,  // The row, the weight's id, and its bits. The id is kNoRow if all weights are zero.
  kNoRoom,     // 0, the rows that a sparse gradient needs, and those it has.
};

// What the host knows of an operation that may find a fault.
struct FaultOrigin {
  FaultKind kind;
  int32_t place;  // Its number in the FaultLog.
  IdRange range;  // For kBadId.
};

// The type that CUDA's 64-bit atomics take.
using AtomicWord = unsigned long long;

inline constexpr AtomicWord kNoFault = ~AtomicWord{0};

// With every bit set, it is empty.
struct FaultRecord {
  AtomicWord owner;  // The ticket of the first launch to report. Others are then ignored.
  // A replayed launch has the ticket that it had before. So each replay ends by copying `owner`
  // here, after which the owner is ignored too.
  AtomicWord closed;
  // A report's first number, above its second and its third. The least of each is kept, so the
  // fault is the one that the CPU would meet first, in whatever order threads run.
  AtomicWord details[2];
  FaultOrigin origin;
};

// What a kernel needs to report a fault. See kernels/report.cuh.
struct FaultSite {
  FaultRecord* record;
  AtomicWord ticket;
  FaultOrigin origin;
};

class FaultLog {
 public:
  explicit FaultLog(const Stream& stream);

  void SetPlace(const std::string& place) { place_ = place; }

  // For one launch, at the current place.
  FaultSite NewSite(FaultKind kind, IdRange range = {});
  // On the device.
  FaultRecord* record() const { return reinterpret_cast<FaultRecord*>(on_device_.get()); }

  // Queues the copy that ends a replay.
  void Close() const;
  // Waits for the stream. If there is a fault, forgets it and throws it as a PlacedError.
  void WaitAndThrow() const;

 private:
  void Clear() const;

  Stream stream_;
  Memory on_device_;
  Memory on_host_;
  std::string place_;
  std::vector<std::string> places_;
  AtomicWord tickets_ = 0;
};

}  // namespace paddle_lite::gpu
