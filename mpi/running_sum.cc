#include "mpi/running_sum.h"

#include <algorithm>

namespace paddle_lite::mpi {
namespace {

constexpr int64_t kFewestBytesInPieces = 1 << 16;

}  // namespace

void RunningSum::Start(const Matrix& values) {
  if (values.bytes() < kFewestBytesInPieces) {
    values_ = values;
    return Check(MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                                type(), MPI_SUM, MPI_COMM_WORLD, requests_.Add()),
                 "sum");
  }
  Require(values.size() / ranks_ < INT32_MAX, "{} ranks cannot sum {} values at once", ranks_,
          values.size());
  values_ = values.InRowsOf(values.size());
  terms_.resize(std::max<size_t>(terms_.size(), (ranks_ - 1) * PieceOf(rank_).bytes()));
  for (int ahead = 1; ahead < ranks_; ++ahead) {  // So that they do not all start with one rank.
    const int other = (rank_ + ahead) % ranks_;
    Swap(PieceOf(other), TermFrom(other), other, tag_);
  }
  awaits_terms_ = true;
}

bool RunningSum::Poll() {
  if (!requests_.Poll()) return false;
  if (!awaits_terms_) return true;
  awaits_terms_ = false;
  const Matrix own = PieceOf(rank_);
  for (int ahead = 1; ahead < ranks_; ++ahead) {
    Check(MPI_Reduce_local(TermFrom((rank_ + ahead) % ranks_).data(), own.data(),
                           static_cast<int>(own.size()), type(), MPI_SUM),
          "sum");
  }
  for (int ahead = 1; ahead < ranks_; ++ahead) {
    const int other = (rank_ + ahead) % ranks_;
    Swap(own, PieceOf(other), other, tag_ + 1);
  }
  return requests_.Poll();
}

Matrix RunningSum::PieceOf(int rank) const {
  const int64_t first = values_.cols() * rank / ranks_;
  return values_.Columns(first, values_.cols() * (rank + 1) / ranks_ - first);
}

Matrix RunningSum::TermFrom(int rank) {
  const Matrix own = PieceOf(rank_);
  const int place = rank < rank_ ? rank : rank - 1;
  return {terms_.data() + place * own.bytes(), 1, own.cols(), own.dtype(), Device::kCpu};
}

void RunningSum::Swap(const Matrix& sent, const Matrix& received, int rank, int tag) {
  Check(MPI_Irecv(received.data(), static_cast<int>(received.size()), type(), rank, tag,
                  MPI_COMM_WORLD, requests_.Add()),
        "receive");
  Check(MPI_Isend(sent.data(), static_cast<int>(sent.size()), type(), rank, tag, MPI_COMM_WORLD,
                  requests_.Add()),
        "send");
}

}  // namespace paddle_lite::mpi
