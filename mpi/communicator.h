// The way into the MPI module. It needs no MPI header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "math/matrix.h"

namespace paddle_lite {

// Passes host memory between the processes of a job, its ranks. All make the same calls in the
// same order. Each call throws if it has waited too long for the others.
class Communicator {
 public:
  using Bytes = std::span<const std::byte>;

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int ranks() const = 0;
  // The lowest rank on this one's machine.
  virtual int machine() const = 0;
  // By this rank so far, as a mean over the ranks, and without MPI's own headers.
  virtual int64_t bytes_sent() const = 0;

  // Each replaces a contiguous matrix of floats or doubles by its sum over the ranks. A sum that
  // was only started moves on in AdvanceSums, and its matrix is in use until FinishSums returns.
  virtual void Sum(const Matrix& values) = 0;
  virtual void StartSum(const Matrix& values) = 0;
  virtual void AdvanceSums() = 0;
  virtual void FinishSums() = 0;

  // What each rank gave, which may differ in size. It lasts until the next Gather.
  virtual std::span<const Bytes> Gather(Bytes own) = 0;
  // From rank 0.
  virtual void Broadcast(std::span<std::byte> bytes) = 0;

  // Leaves the job, if all the others do so too within the time given. Only the accessors may be
  // called afterwards. It does not throw.
  virtual bool Leave(double seconds) = 0;
};

// The function to look up in the module. A process may call it once, and owns the result.
extern "C" Communicator* PaddleLiteNewCommunicator(double timeout_seconds);

}  // namespace paddle_lite
