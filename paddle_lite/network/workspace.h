#pragma once

#include <vector>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/arena.h"
#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// The memory of a plan, which holds the current batch. It grows when a batch is larger than any
// before, and otherwise allocates nothing.
class Workspace {
 public:
  Workspace(const Graph& graph, const Plan& plan, Backend& backend);

  // Checks the batch and copies it in. Returns whether its sizes differ from the previous batch's,
  // which invalidates all matrices that were taken from this workspace.
  bool Feed(const Batch& batch);

  // Whether the memory is laid out for Plan::recomputation, which depends on the batch's size.
  bool recomputes() const { return recomputes_; }
  int64_t bytes() const { return arena_bytes_; }

  // Absent for kNoMatrix.
  Matrix MatrixOf(int matrix) const;
  Argument ArgumentOf(int node) const;
  const RowPlace& PlaceOf(int node) const {
    return extents_[ExtentOf(graph_.node(node).steps_from)].place;
  }
  // How many rows a node can have before the memory must grow. `whole_batch` adds other ranks'
  // rows.
  int64_t RowCapacity(int node, bool whole_batch) const {
    const Extent& extent = extents_[ExtentOf(graph_.node(node).steps_from)];
    return extent.capacity + (whole_batch ? extent.capacity_for_others : 0);
  }

 private:
  // A dynamic axis of the batch: its samples, or the steps of one source of sequences.
  struct Extent {
    bool fits() const { return rows <= capacity && place.others <= capacity_for_others; }

    int64_t rows = -1;
    int64_t capacity = 0;
    RowPlace place;
    int64_t capacity_for_others = 0;
    // The two capacities of the layout that is not in use: with recomputation, or without.
    int64_t idle_capacity = 0;
    int64_t idle_capacity_for_others = 0;
    std::vector<int32_t> host_offsets;
    OwnedMatrix offsets;
  };

  size_t ExtentOf(int steps_from) const {
    return steps_from == kNoNode ? 0 : extent_of_source_[steps_from];
  }
  bool Resize(const Batch& batch);
  void ResizeFixedLength(int source, const Batch& batch);
  void CheckLengthsAgree(const LengthConstraint& constraint) const;
  // Returns whether the layout has changed.
  bool ChooseLayout();
  void Allocate();

  const Graph& graph_;
  const Plan& plan_;
  Backend& backend_;
  std::vector<int> inputs_;      // The data layers that the plan needs.
  std::vector<int> sources_;     // The needed nodes at which sequences start (Node::steps_from).
  std::vector<Extent> extents_;  // The samples, and then one for each of `sources_`.
  std::vector<size_t> extent_of_source_;  // By node.
  std::vector<LiveRange> live_ranges_;
  Memory arena_;
  int64_t arena_bytes_ = 0;
  bool recomputes_ = false;
};

// The memory that a workspace takes for one sample whose sequences have so many steps.
int64_t ArenaBytesOfSample(const Plan& plan, int64_t steps);

}  // namespace paddle_lite
