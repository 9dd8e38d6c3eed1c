#pragma once

#include <span>
#include <vector>

#include "layers/peers.h"
#include "mpi/communicator.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// Host memory that a device's values pass through on their way to other ranks. It only grows.
class HostBuffer {
 public:
  explicit HostBuffer(Backend& backend) : backend_(backend) {}

  // Each call takes back what the one before gave.
  std::span<std::byte> Get(int64_t bytes);

 private:
  Backend& backend_;
  Memory memory_;
  int64_t capacity_ = 0;
};

// One rank's share of each batch, and its layers' way to the other ranks' shares.
class BatchShare final : public Peers {
 public:
  BatchShare(const Network& network, Communicator& communicator)
      : network_(network), communicator_(communicator), host_(network.backend) {}

  // Some consecutive samples. They last until the next call.
  const Batch& Take(const Batch& whole);

  bool stands_in() const override { return stands_in_; }
  void Sum(const Matrix& values) override { SumOnHost(values, /*receives=*/true); }
  void SumGradient(const Matrix& gradient) override { SumOnHost(gradient, !stands_in_); }
  void Gather(const Matrix& own, const Matrix& whole) override;

 private:
  // Without `receives`, the values become zeros.
  void SumOnHost(const Matrix& values, bool receives);

  Network network_;
  Communicator& communicator_;
  HostBuffer host_;
  std::vector<int64_t> numbers_;
  Batch share_;
  bool stands_in_ = false;
};

}  // namespace paddle_lite
