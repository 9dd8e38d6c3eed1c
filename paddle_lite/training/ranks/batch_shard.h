#pragma once

#include <span>

#include "layers/peers.h"
#include "mpi/communicator.h"
#include "paddle_lite/batching/deal.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

// One rank's shard of each batch. It also gives layers the collectives (all-reduce, all-gather)
// that reach the other ranks' shards.
class BatchShard final : public Peers {
 public:
  BatchShard(const Network& network, Communicator& communicator)
      : network_(network),
        communicator_(communicator),
        deal_(Deal::Shards(communicator.rank(), communicator.ranks())) {}

  // This rank's shard of a batch that may be one already. It is valid until the next call.
  const Batch& Take(const Batch& batch);

  bool stands_in() const override { return stands_in_; }
  void Sum(const Matrix& values) override { SumOnHost(values, /*receives=*/true); }
  void SumGradient(const Matrix& gradient) override { SumOnHost(gradient, !stands_in_); }
  void Gather(const Matrix& own, const Matrix& whole) override;

 private:
  // Host memory through which device values are sent. It is valid until the next call.
  std::span<std::byte> Staging(int64_t bytes);
  // An all-reduce through host memory. If `receives` is false, this rank gets zeros in place of the
  // sum.
  void SumOnHost(const Matrix& values, bool receives);

  Network network_;
  Communicator& communicator_;
  Deal deal_;
  Memory staging_;
  int64_t staging_bytes_ = 0;
  Batch shard_;
  bool stands_in_ = false;
};

}  // namespace paddle_lite
