#pragma once

#include <vector>

#include "paddle_lite/network/growing_matrix.h"
#include "paddle_lite/network/ranks.h"

namespace paddle_lite {

// This rank's rows of the large tables that only lazy lookups read. Rows go to the ranks in turn,
// because a vocabulary has its frequent words first.
TableSlices ChooseTablesToDivide(const Graph& graph, const Ranks& ranks);

// Fetches rows of divided tables from the ranks that have them. Each lookup is a round of two
// all-to-alls, of row numbers and then of rows, in which every rank has to take part.
class DividedTables {
 public:
  // Becomes the weights' row fetcher for as long as it lives.
  DividedTables(Weights& weights, Backend& backend, Communicator& communicator);
  DividedTables(const DividedTables&) = delete;
  DividedTables& operator=(const DividedTables&) = delete;
  ~DividedTables() { weights_.set_row_fetcher({}); }

  // Ranks that work on different batches need not make the same lookups. Each calls this after its
  // last, and answers the others until all have done so.
  void ServeUntilAllAreDone();

 private:
  op::Lookup FetchRows(size_t parameter, const op::Lookup& lookup);
  // Sends `requests_` and answers the other ranks'. Returns their answers, or nothing if no rank
  // has made a request.
  std::span<const Communicator::Bytes> RunRound();
  void Answer(std::span<const int32_t> request, std::vector<float>& answer);

  Weights& weights_;
  Backend& backend_;
  Communicator& communicator_;
  Outbox<int32_t> requests_;  // A parameter and then rows, as their owner numbers them.
  Outbox<float> answers_;
  std::vector<int32_t> ids_;
  std::vector<uint64_t> keys_;  // The distinct rows of a lookup, in the order in which they arrive.
  GrowingMatrix requested_rows_;
  GrowingMatrix requested_values_;
  GrowingMatrix fetched_ids_;
  GrowingMatrix fetched_values_;
};

}  // namespace paddle_lite
