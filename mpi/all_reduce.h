#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "math/matrix.h"
#include "mpi/requests.h"

namespace paddle_lite::mpi {

// A non-blocking, in-place all-reduce (sum), done as a reduce-scatter and then an all-gather. Each
// rank sends less than twice the size of the values, however many ranks there are. Only small sums
// use MPI_Iallreduce, because Open MPI's in-place version sends all the values up and down a tree.
class AllReduce {
 public:
  // Concurrent all-reduces need different values of `number`, the same on every rank.
  AllReduce(int rank, int ranks, int number)
      : rank_(rank), ranks_(ranks), tag_(kFirstSumTag + 2 * number) {}

  void Start(const Matrix& values) {
    if (values.bytes() < kLeastBytesForReduceScatter) {
      values_ = values;
      return Check(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                                  type(), MPI_SUM, MPI_COMM_WORLD, requests_.Add()),
                   "sum");
    }
    even_starts_.resize(ranks_ + 1);
    for (int rank = 0; rank <= ranks_; ++rank) even_starts_[rank] = values.size() * rank / ranks_;
    StartReduceScatter(values, even_starts_);
    gathers_sums_ = true;
  }

  // Each of these does only one half; see Communicator.
  void StartReduceScatter(const Matrix& values, std::span<const int64_t> starts) {
    SetSlices(values, starts);
    gathers_sums_ = false;
    terms_.resize(std::max<size_t>(terms_.size(), (ranks_ - 1) * SliceOf(rank_).bytes()));
    // Each rank starts with a different peer, so that no rank gets all the first messages.
    for (int ahead = 1; ahead < ranks_; ++ahead) {
      const int other = (rank_ + ahead) % ranks_;
      SendAndReceive(SliceOf(other), TermFrom(other), other, tag_);
    }
    awaits_terms_ = true;
  }

  void StartAllGather(const Matrix& values, std::span<const int64_t> starts) {
    SetSlices(values, starts);
    SendOwnSlice();
  }

  // Makes progress, and returns whether the all-reduce is done.
  bool Poll() {
    if (!requests_.Poll()) return false;
    if (!awaits_terms_) return true;
    awaits_terms_ = false;
    const Matrix own = SliceOf(rank_);
    for (int ahead = 1; ahead < ranks_ && own.size() > 0; ++ahead) {
      Check(MPI_Reduce_local(TermFrom((rank_ + ahead) % ranks_).data(), own.data(),
                             static_cast<int>(own.size()), type(), MPI_SUM),
            "sum");
    }
    if (gathers_sums_) SendOwnSlice();
    return requests_.Poll();
  }

  bool is_running() const { return !requests_.empty(); }

 private:
  static constexpr int64_t kLeastBytesForReduceScatter = 1 << 16;

  MPI_Datatype type() const { return values_.dtype() == DType::kFloat64 ? MPI_DOUBLE : MPI_FLOAT; }

  // The slice of the values that `rank` reduces.
  Matrix SliceOf(int rank) const {
    return values_.Columns(starts_[rank], starts_[rank + 1] - starts_[rank]);
  }

  // The receive buffer for `rank`'s contribution to this rank's slice.
  Matrix TermFrom(int rank) {
    const Matrix own = SliceOf(rank_);
    const int place = rank < rank_ ? rank : rank - 1;
    return {terms_.data() + place * own.bytes(), 1, own.cols(), own.dtype(), Device::kCpu};
  }

  void SetSlices(const Matrix& values, std::span<const int64_t> starts) {
    values_ = values.InRowsOf(values.size());
    starts_ = starts;
    for (int rank = 0; rank < ranks_; ++rank) {
      Require(SliceOf(rank).size() < INT32_MAX, "{} ranks cannot sum {} values at once", ranks_,
              values.size());
    }
  }

  void SendOwnSlice() {
    for (int ahead = 1; ahead < ranks_; ++ahead) {
      const int other = (rank_ + ahead) % ranks_;
      SendAndReceive(SliceOf(rank_), SliceOf(other), other, tag_ + 1);
    }
  }

  void SendAndReceive(const Matrix& sent, const Matrix& received, int rank, int tag) {
    Check(MPI_Irecv(received.data(), static_cast<int>(received.size()), type(), rank, tag,
                    MPI_COMM_WORLD, requests_.Add()),
          "receive");
    Check(MPI_Isend(sent.data(), static_cast<int>(sent.size()), type(), rank, tag, MPI_COMM_WORLD,
                    requests_.Add()),
          "send");
  }

  int rank_;
  int ranks_;
  int tag_;
  Matrix values_;
  std::vector<std::byte> terms_;
  std::span<const int64_t> starts_;
  std::vector<int64_t> even_starts_;
  bool awaits_terms_ = false;
  bool gathers_sums_ = false;
  Requests requests_;
};

}  // namespace paddle_lite::mpi
