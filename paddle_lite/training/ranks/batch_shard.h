#pragma once

#include <span>

#include "layers/peers.h"
#include "mpi/communicator.h"
#include "paddle_lite/batching/deal.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// A staging buffer in host memory, through which device values are sent to other ranks. It never
// shrinks.
class HostBuffer {
 public:
  explicit HostBuffer(Backend& backend) : backend_(backend) {}

  // The result is valid until the next call.
  std::span<std::byte> Get(int64_t bytes);

 private:
  Backend& backend_;
  Memory memory_;
  int64_t capacity_ = 0;
};

// One rank's shard of each batch. It also gives layers the collectives (all-reduce, all-gather)
// that reach the other ranks' shards.
class BatchShard final : public Peers {
 public:
  BatchShard(const Network& network, Communicator& communicator)
      : network_(network),
        communicator_(communicator),
        deal_(Deal::Shards(communicator.rank(), communicator.ranks())),
        host_(network.backend) {}

  // This rank's shard of a batch that may be one already. It is valid until the next call.
  const Batch& Take(const Batch& batch);

  bool stands_in() const override { return stands_in_; }
  void Sum(const Matrix& values) override { SumOnHost(values, /*receives=*/true); }
  void SumGradient(const Matrix& gradient) override { SumOnHost(gradient, !stands_in_); }
  void Gather(const Matrix& own, const Matrix& whole) override;

 private:
  // An all-reduce through host memory. If `receives` is false, this rank gets zeros in place of the
  // sum.
  void SumOnHost(const Matrix& values, bool receives);

  Network network_;
  Communicator& communicator_;
  Deal deal_;
  HostBuffer host_;
  Batch shard_;
  bool stands_in_ = false;
};

}  // namespace paddle_lite
