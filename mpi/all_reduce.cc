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
  even_starts_.resize(ranks_ + 1);
  for (int rank = 0; rank <= ranks_; ++rank) even_starts_[rank] = values.size() * rank / ranks_;
  StartReduceScatter(values, even_starts_);
  gathers_sums_ = true;
}

void AllReduce::SetSlices(const Matrix& values, std::span<const int64_t> starts) {
  values_ = values.InRowsOf(values.size());
  starts_ = starts;
  for (int rank = 0; rank < ranks_; ++rank) {
    Require(SliceOf(rank).size() < INT32_MAX, "{} ranks cannot sum {} values at once", ranks_,
            values.size());
  }
}

void AllReduce::StartReduceScatter(const Matrix& values, std::span<const int64_t> starts) {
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

void AllReduce::StartAllGather(const Matrix& values, std::span<const int64_t> starts) {
  SetSlices(values, starts);
  SendOwnSlice();
}

void AllReduce::SendOwnSlice() {
  for (int ahead = 1; ahead < ranks_; ++ahead) {
    const int other = (rank_ + ahead) % ranks_;
    SendAndReceive(SliceOf(rank_), SliceOf(other), other, tag_ + 1);
  }
}

bool AllReduce::Poll() {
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

Matrix AllReduce::SliceOf(int rank) const {
  return values_.Columns(starts_[rank], starts_[rank + 1] - starts_[rank]);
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
