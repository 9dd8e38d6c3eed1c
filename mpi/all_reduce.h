#pragma once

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

  void Start(const Matrix& values);
  // Each of these does only one half; see Communicator.
  void StartReduceScatter(const Matrix& values, std::span<const int64_t> starts);
  void StartAllGather(const Matrix& values, std::span<const int64_t> starts);
  // Makes progress, and returns whether the all-reduce is done.
  bool Poll();
  bool is_running() const { return !requests_.empty(); }

 private:
  MPI_Datatype type() const { return values_.dtype() == DType::kFloat64 ? MPI_DOUBLE : MPI_FLOAT; }
  // The slice of the values that `rank` reduces.
  Matrix SliceOf(int rank) const;
  // The receive buffer for `rank`'s contribution to this rank's slice.
  Matrix TermFrom(int rank);
  void SetSlices(const Matrix& values, std::span<const int64_t> starts);
  void SendOwnSlice();
  void SendAndReceive(const Matrix& sent, const Matrix& received, int rank, int tag);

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
