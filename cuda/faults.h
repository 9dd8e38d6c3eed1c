// Error reporting from kernels, which cannot throw. A kernel that finds bad data (a fault) writes
// it to a record in device memory and continues within bounds. The host reads the record whenever
// it synchronises anyway.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cuda/runtime.h"
#include "math/id_range.h"

namespace paddle_lite::gpu {

// The kind of a fault. It determines the meaning of the three numbers that a kernel reports.
enum class FaultKind : uint8_t {
  kBadId,      // The id's position, its row, and the id.
  kBadWeight,  // The row, the weight's id, and its bits. The id is kNoRow if all weights are zero.
  kNoRoom,     // 0, the number of rows that a sparse gradient needs, and its capacity.
};

// What the host knows, at launch, about an operation that may report a fault.
struct FaultOrigin {
  FaultKind kind;
  int32_t place;  // The index of the layer's name in the FaultLog.
  IdRange range;  // For kBadId.
};

// The type that CUDA's 64-bit atomics take.
using AtomicWord = unsigned long long;

inline constexpr AtomicWord kNoFault = ~AtomicWord{0};

// The first fault, in device memory. All bits set means that there is none.
struct FaultRecord {
  // The ticket (serial number) of the first launch to report. Other launches are then ignored.
  AtomicWord owner;
  // A launch in a replayed CUDA graph reuses its ticket. So each replay ends by copying `owner`
  // here, after which reports from the owner are ignored too.
  AtomicWord closed;
  // Each word holds the report's first number in its high half, and the second or the third in its
  // low half. Kernels keep the minimum, so the fault is the one that the CPU would find first,
  // whatever order the threads run in.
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

  // Returns what one launch of the current layer needs to report a fault.
  FaultSite NewSite(FaultKind kind, IdRange range = {});
  // The record, in device memory.
  FaultRecord* record() const { return reinterpret_cast<FaultRecord*>(on_device_.get()); }

  // Queues the copy to `closed` that ends each replay of a CUDA graph.
  void Close() const;
  // Waits for the stream. If there is a fault, clears it and throws it as a PlacedError.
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
