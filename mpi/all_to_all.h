#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "mpi/communicator.h"
#include "mpi/requests.h"

namespace paddle_lite::mpi {

// A non-blocking all-to-all of messages of any size. A receiver probes for each message's size,
// which saves the round in which MPI_Alltoallv's caller would exchange the sizes.
class AllToAll {
 public:
  void Start(int rank, std::span<const Communicator::Bytes> messages) {
    const auto ranks = static_cast<int>(messages.size());
    buffers_.resize(ranks);
    received_.resize(ranks);
    received_[rank] = messages[rank];
    for (int ahead = 1; ahead < ranks; ++ahead) {
      const int other = (rank + ahead) % ranks;
      const Communicator::Bytes message = messages[other];
      Require(message.size() <= INT32_MAX,
              "a rank can send another at most 2 GiB at once, got {} bytes; lower batch_size",
              message.size());
      Check(MPI_Isend(message.data(), static_cast<int>(message.size()), MPI_BYTE, other,
                      kExchangeTag, MPI_COMM_WORLD, requests_.Add()),
            "send");
      awaited_.push_back(other);
    }
  }

  // Makes progress, and returns whether all is sent and received.
  bool Poll() {
    std::erase_if(awaited_, [this](int rank) { return TryToReceive(rank); });
    return requests_.Poll() && awaited_.empty();
  }

  bool is_running() const { return !requests_.empty() || !awaited_.empty(); }
  std::span<const Communicator::Bytes> received() const { return received_; }

 private:
  // Starts to receive the message of `rank`, and returns false if it has not come yet.
  bool TryToReceive(int rank) {
    int has_come = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    Check(MPI_Improbe(rank, kExchangeTag, MPI_COMM_WORLD, &has_come, &message, &status),
          "reach the other ranks");
    if (has_come == 0) return false;
    int bytes = 0;
    Check(MPI_Get_count(&status, MPI_BYTE, &bytes), "receive");
    std::vector<std::byte>& buffer = buffers_[rank];
    buffer.resize(std::max<size_t>(buffer.size(), bytes));
    received_[rank] = std::span(buffer).first(bytes);
    Check(MPI_Imrecv(buffer.data(), bytes, MPI_BYTE, &message, requests_.Add()), "receive");
    return true;
  }

  Requests requests_;
  std::vector<int> awaited_;
  std::vector<std::vector<std::byte>> buffers_;
  std::vector<Communicator::Bytes> received_;
};

}  // namespace paddle_lite::mpi
