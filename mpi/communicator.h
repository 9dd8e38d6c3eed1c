// The entry point of the MPI module. This header needs no MPI header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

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
  // The bytes sent so far, without MPI's protocol overhead.
  virtual int64_t bytes_sent() const = 0;

  // In-place all-reduce of a contiguous float32 or float64 matrix.
  virtual void Sum(const Matrix& values) = 0;

  // The two halves of an all-reduce, in place and without blocking. Rank r owns the values from
  // starts[r] up to starts[r + 1]. They make progress in Advance, and their arguments are in use
  // until Finish returns.
  virtual void StartReduceScatter(const Matrix& values, std::span<const int64_t> starts) = 0;
  virtual void StartAllGather(const Matrix& values, std::span<const int64_t> starts) = 0;
  virtual void Advance() = 0;
  virtual void Finish() = 0;

  // All-to-all: sends messages[r] to rank r, and returns what each rank has sent to this one. The
  // result is valid until the next Exchange, and while the rank's message to itself is.
  virtual std::span<const Bytes> Exchange(std::span<const Bytes> messages) = 0;
  // All-gather: returns each rank's bytes, whose sizes may differ. The result is valid until the
  // next Gather.
  virtual std::span<const Bytes> Gather(Bytes own) = 0;
  // Copies rank 0's bytes to every rank.
  virtual void Broadcast(std::span<std::byte> bytes) = 0;

  // Finalises MPI, if all other ranks also call Leave within `seconds`, and returns whether they
  // did. Only the accessors may be called afterwards. It does not throw.
  virtual bool Leave(double seconds) = 0;
};

// The values that a rank has sent.
template <typename T>
std::span<const T> ValuesIn(Communicator::Bytes bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

// A message of values for each rank. Their memory is reused.
template <typename T>
class Outbox {
 public:
  explicit Outbox(Communicator& communicator)
      : communicator_(communicator), messages_(communicator.ranks()), bytes_(messages_.size()) {}

  std::vector<T>& To(int64_t rank) { return messages_[rank]; }
  void Clear() {
    for (std::vector<T>& message : messages_) message.clear();
  }
  std::span<const Communicator::Bytes> Exchange() {
    for (size_t i = 0; i < bytes_.size(); ++i) bytes_[i] = std::as_bytes(std::span(messages_[i]));
    return communicator_.Exchange(bytes_);
  }

 private:
  Communicator& communicator_;
  std::vector<std::vector<T>> messages_;
  std::vector<Communicator::Bytes> bytes_;
};

// Find this function in the module with dlsym. A process may call it once, and owns the result.
extern "C" Communicator* PaddleLiteNewCommunicator(double timeout_seconds);

}  // namespace paddle_lite
