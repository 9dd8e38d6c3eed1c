#pragma once

#include <span>
#include <vector>

#include "math/matrix.h"
#include "mpi/requests.h"

namespace paddle_lite::mpi {

// A sum over the ranks, in place. Each rank adds up one piece of the values and hands it out, so it
// sends less than twice their size however many ranks there are. MPI_Iallreduce takes only the
// small sums: in place, Open MPI's passes all the values up and down a tree.
class RunningSum {
 public:
  // Sums that run at once have different numbers, the same on all ranks.
  RunningSum(int rank, int ranks, int number) : rank_(rank), ranks_(ranks), tag_(2 * number) {}

  void Start(const Matrix& values);
  // Lets it move on, and returns whether it is done.
  bool Poll();
  bool is_running() const { return !requests_.empty(); }

 private:
  MPI_Datatype type() const { return values_.dtype() == DType::kFloat64 ? MPI_DOUBLE : MPI_FLOAT; }
  Matrix PieceOf(int rank) const;
  // Where what `rank` has of this rank's piece arrives.
  Matrix TermFrom(int rank);
  void Swap(const Matrix& sent, const Matrix& received, int rank, int tag);

  int rank_;
  int ranks_;
  int tag_;
  Matrix values_;
  std::vector<std::byte> terms_;
  bool awaits_terms_ = false;
  Requests requests_;
};

}  // namespace paddle_lite::mpi
