#pragma once

#include <vector>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/arena.h"
#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// The memory of a plan, and the batch that is in it. It grows when a batch is larger than any
// before, and otherwise allocates nothing.
class Workspace {
 public:
  Workspace(const Graph& graph, const Plan& plan, Backend& backend);

  // Checks the batch and copies it in. Returns whether its sizes differ from the last one's, in
  // which case all matrices taken from here are out of date.
  bool Feed(const Batch& batch);

  // Absent for kNoBlock.
  Matrix MatrixOf(int block) const;
  Argument ArgumentOf(int node) const;
  const RowPlace& PlaceOf(int node) const {
    return extents_[ExtentOf(graph_.node(node).steps_from)].place;
  }
  // The most rows that a node can have, alone or with other ranks', before the memory grows again.
  int64_t RowCapacity(int node, bool whole_batch) const {
    const Extent& extent = extents_[ExtentOf(graph_.node(node).steps_from)];
    return extent.capacity + (whole_batch ? extent.capacity_for_others : 0);
  }

 private:
  // How many samples there are, or how many steps one sequence input has.
  struct Extent {
    bool fits() const { return rows <= capacity && place.others <= capacity_for_others; }

    int64_t rows = -1;
    int64_t capacity = 0;
    RowPlace place;
    int64_t capacity_for_others = 0;
    std::vector<int32_t> host_offsets;
    OwnedMatrix offsets;
  };

  size_t ExtentOf(int steps_from) const {
    return steps_from == kNoNode ? 0 : 1 + graph_.node(steps_from).column;
  }
  bool Resize(const Batch& batch);
  void CheckLengthsAgree() const;
  void Allocate();

  const Graph& graph_;
  const Plan& plan_;
  Backend& backend_;
  std::vector<int> inputs_;      // The data layers that the plan needs.
  std::vector<Extent> extents_;  // The samples, and then one for each of Graph::inputs().
  std::vector<LiveRange> live_ranges_;
  Memory arena_;
};

}  // namespace paddle_lite
