#include "mpi/all_reduce.h"

#include <algorithm>

namespace paddle_lite::mpi {
namespace {

constexpr int64_t kLeastBytesForReduceScatter = 1 << 16;

}  // namespace

void AllReduce::Start(const Matrix& values) {
  if (values.bytes() < kLeastBytesForReduceScatter) {
    values_ = values;
    return Check(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                                type(), MPI_SUM, MPI_COMM_WORLD, requests_.Add()),
                 "sum");
  }
  Require(values.size() / ranks_ < INT32_MAX, "{} ranks cannot sum {} values at once", ranks_,
          values.size());
  values_ = values.InRowsOf(values.size());
  terms_.resize(std::max<size_t>(terms_.size(), (ranks_ - 1) * SliceOf(rank_).bytes()));
  // Each rank starts with a different peer, so that no rank gets all the first messages.
  for (int ahead = 1; ahead < ranks_; ++ahead) {
    const int other = (rank_ + ahead) % ranks_;
    SendAndReceive(SliceOf(other), TermFrom(other), other, tag_);
  }
  awaits_terms_ = true;
}

bool AllReduce::Poll() {
  if (!requests_.Poll()) return false;
  if (!awaits_terms_) return true;
  awaits_terms_ = false;
  const Matrix own = SliceOf(rank_);
  for (int ahead = 1; ahead < ranks_; ++ahead) {
    Check(MPI_Reduce_local(TermFrom((rank_ + ahead) % ranks_).data(), own.data(),
                           static_cast<int>(own.size()), type(), MPI_SUM),
          "sum");
  }
  for (int ahead = 1; ahead < ranks_; ++ahead) {
    const int other = (rank_ + ahead) % ranks_;
    SendAndReceive(own, SliceOf(other), other, tag_ + 1);
  }
  return requests_.Poll();
}

Matrix AllReduce::SliceOf(int rank) const {
  const int64_t first = values_.cols() * rank / ranks_;
  return values_.Columns(first, values_.cols() * (rank + 1) / ranks_ - first);
}

Matrix AllReduce::TermFrom(int rank) {
  const Matrix own = SliceOf(rank_);
  const int place = rank < rank_ ? rank : rank - 1;
  return {terms_.data() + place * own.bytes(), 1, own.cols(), own.dtype(), Device::kCpu};
}

void AllReduce::SendAndReceive(const Matrix& sent, const Matrix& received, int rank, int tag) {
  Check(MPI_Irecv(received.data(), static_cast<int>(received.size()), type(), rank, tag,
                  MPI_COMM_WORLD, requests_.Add()),
        "receive");
  Check(MPI_Isend(sent.data(), static_cast<int>(sent.size()), type(), rank, tag, MPI_COMM_WORLD,
                  requests_.Add()),
        "send");
}

}  // namespace paddle_lite::mpi
