#pragma once

#include <span>
#include <vector>

#include "mpi/communicator.h"
#include "paddle_lite/network/growing_matrix.h"

namespace paddle_lite {

// Sums one embedding table's sparse gradient over the ranks. Only the rows that were used are sent,
// each with its index. A result is valid until the next call.
class SparseReducer {
 public:
  SparseReducer(Backend& backend, Communicator& communicator);

  // For a table that every rank has: all get a bitwise identical sum, by an all-gather.
  SparseRows SumEverywhere(const SparseRows& own);
  // For a divided table: each row goes to the rank that has it, and gets its index there.
  SparseRows SumAtOwners(const SparseRows& own);

 private:
  void DownloadRows(const SparseRows& own);
  // A message has its rows' values, followed by their indices.
  SparseRows AddUp(std::span<const Communicator::Bytes> messages, int64_t cols);

  Backend& backend_;
  Communicator& communicator_;
  std::vector<int32_t> own_words_;  // This rank's gradient, as a message.
  Outbox<int32_t> outbox_;
  GrowingMatrix received_rows_;
  GrowingMatrix received_values_;
  OwnedMatrix count_;
  GrowingMatrix rows_;
  GrowingMatrix values_;
};

}  // namespace paddle_lite
