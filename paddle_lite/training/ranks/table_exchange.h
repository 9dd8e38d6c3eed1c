#pragma once

#include "paddle_lite/training/ranks/batch_share.h"

namespace paddle_lite {

// Sums the ranks' gradients of one table. Only the rows in use are sent, each with its number.
class TableExchange {
 public:
  TableExchange(Backend& backend, Communicator& communicator)
      : backend_(backend), communicator_(communicator), host_(backend) {}

  // All ranks get the same bits. The result lasts until the next call.
  SparseRows Sum(const SparseRows& own);

 private:
  // The values, and then the rows' numbers.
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
