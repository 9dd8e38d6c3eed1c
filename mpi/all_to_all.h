#pragma once

#include <span>
#include <vector>

#include "mpi/communicator.h"
#include "mpi/requests.h"

namespace paddle_lite::mpi {

// A non-blocking all-to-all of messages of any size. A receiver probes for each message's size,
// which saves the round in which MPI_Alltoallv's caller would exchange the sizes.
class AllToAll {
 public:
  void Start(int rank, std::span<const Communicator::Bytes> messages);
  // Makes progress, and returns whether all is sent and received.
  bool Poll();
  bool is_running() const { return !requests_.empty() || !awaited_.empty(); }
  std::span<const Communicator::Bytes> received() const { return received_; }

 private:
  // Starts to receive the message of `rank`, and returns false if it has not come yet.
  bool TryToReceive(int rank);

  Requests requests_;
  std::vector<int> awaited_;
  std::vector<std::vector<std::byte>> buffers_;
  std::vector<Communicator::Bytes> received_;
};

}  // namespace paddle_lite::mpi
