#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "mpi/communicator.h"
#include "paddle_lite/network/executor.h"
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

// The columns of a parameter as the optimizer sees it. A table has a row for each id.
int64_t ColsInUpdate(const GraphParameter& parameter);

// Sums an executor's parameter gradients over the ranks, for an optimizer that is sharded as in
// ZeRO. Dense gradients are packed into buckets in the order in which the backward pass finishes
// them, and each bucket's reduce-scatter overlaps the rest of that pass. A rank then updates its
// own part of each bucket, and the new weights are all-gathered.
class GradientReducer {
 public:
  // Call this before the executor is first fed. `adds_batches` says whether gradients are
  // accumulated over several batches.
  GradientReducer(const Network& network, Executor& executor, Communicator& communicator,
                  bool adds_batches);

  // For a parameter in a bucket: the rows, of ColsInUpdate each, that this rank updates.
  std::optional<Range> OwnRows(int parameter) const;

  // Replaces Executor::Backward for the last batch of a step. `targets` has an entry for each of
  // the plan's trained parameters; those with sparse updates are pointed at the summed rows.
  void Backward(const Executor::Observer& observer, WriteMode mode,
                std::span<UpdateTarget> targets);
  // Call this after the update. It overwrites the dense gradients.
  void GatherWeights();

 private:
  struct Member {
    int parameter;
    int64_t start;  // In the bucket.
    Range own;      // The parameter's values that this rank updates.
  };

  struct Bucket {
    int ready_after;  // The node whose backward fills the bucket, or kNoNode for the end.
    OwnedMatrix gradients;
    Memory pinned;  // A copy in pinned host memory. Null on the CPU.
    std::vector<Member> members;
    std::vector<int64_t> starts;  // Of each rank's part, and then the end.

    Matrix on_host() const {
      return {pinned ? pinned.get() : gradients.matrix.data(), 1, gradients.matrix.cols(),
              DType::kFloat32, Device::kCpu};
    }
    std::span<std::byte> HostBytes(int64_t first, int64_t count) const {
      return std::as_writable_bytes(std::span(on_host().Row(0) + first, count));
    }
  };

  // Makes a bucket of `parameters`, and clears that list.
  void AddBucket(std::vector<int>& parameters, int ready_after);
  void DivideAmongRanks(Bucket& bucket);
  void StartBucketsAfter(int node);

  Network network_;
  Executor& executor_;
  Communicator& communicator_;
  std::vector<Bucket> buckets_;
  std::map<int, Range> own_rows_;
  std::map<size_t, SparseReducer> tables_;  // Keyed by the index among the trained parameters.
};

}  // namespace paddle_lite
