// The entry point of the MPI module. This header needs no MPI header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "math/matrix.h"

namespace paddle_lite {

// Collective operations on host memory, among the processes (ranks) of a job. All ranks must make
// the same calls in the same order. A call throws if it times out waiting for the others.
class Communicator {
 public:
  using Bytes = std::span<const std::byte>;

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;
  // Identifies this rank's machine, by the lowest rank that runs on it.
  virtual int machine() const = 0;
  // The bytes sent so far, averaged over the ranks, without MPI's protocol overhead.
  virtual int64_t bytes_sent() const = 0;

  // In-place all-reduce of a contiguous float32 or float64 matrix. Sum blocks. StartSum does not:
  // its all-reduce makes progress in AdvanceSums, and its matrix is in use until FinishSums
  // returns.
  virtual void Sum(const Matrix& values) = 0;
  virtual void StartSum(const Matrix& values) = 0;
  virtual void AdvanceSums() = 0;
  virtual void FinishSums() = 0;

  // All-gather: returns each rank's bytes, whose sizes may differ. The result is valid until the
  // next Gather.
  virtual std::span<const Bytes> Gather(Bytes own) = 0;
  // Copies rank 0's bytes to every rank.
  virtual void Broadcast(std::span<std::byte> bytes) = 0;

  // Finalises MPI, if all other ranks also call Leave within `seconds`, and returns whether they
  // did. Only the accessors may be called afterwards. It does not throw.
  virtual bool Leave(double seconds) = 0;
};

// Find this function in the module with dlsym. A process may call it once, and owns the result.
extern "C" Communicator* PaddleLiteNewCommunicator(double timeout_seconds);

}  // namespace paddle_lite
