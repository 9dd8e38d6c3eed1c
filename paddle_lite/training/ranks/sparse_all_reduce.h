#pragma once

#include "paddle_lite/training/ranks/batch_shard.h"

namespace paddle_lite {

// Sums one embedding table's sparse gradient over the ranks. Only the rows that were used are sent,
// by an all-gather, each with its index.
class SparseAllReduce {
 public:
  SparseAllReduce(Backend& backend, Communicator& communicator)
      : backend_(backend), communicator_(communicator), host_(backend) {}

  // All ranks get a bitwise identical result, which is valid until the next call.
  SparseRows Sum(const SparseRows& own);

 private:
  // Serialises the rows' values, followed by their indices.
  Communicator::Bytes Pack(const SparseRows& own);
  void Reserve(int64_t rows, int64_t cols);

  Backend& backend_;
  Communicator& communicator_;
  HostBuffer host_;
  OwnedMatrix gathered_rows_;
  OwnedMatrix gathered_values_;
  OwnedMatrix count_;
  OwnedMatrix rows_;
  OwnedMatrix values_;
};

}  // namespace paddle_lite
