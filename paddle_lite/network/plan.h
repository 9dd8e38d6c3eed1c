#pragma once

#include <optional>
#include <set>
#include <vector>

#include "paddle_lite/network/arena.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// What the caller wants to compute with a graph.
struct Goal {
  std::vector<int> targets;  // The nodes whose outputs it will read. Only their ancestors run.
  bool training = false;     // Whether dropout is on.
  // Whether there is a backward pass from the targets. A loss starts that by itself. For any other
  // float target, the caller supplies the gradient.
  bool backward = false;
  bool input_gradients = false;     // Whether the data layers get gradients too.
  bool updates_statistics = false;  // Whether the backward pass updates running statistics.
  // Nodes whose values the caller writes after each Feed. Neither they nor their inputs are run.
  std::vector<int> supplied = {};
};

inline constexpr int kNoMatrix = -1;

// A matrix in the arena, whose size can depend on the batch, and its live range (see arena.h).
struct PlannedMatrix {
  // `other_rows` is the number of the batch's rows that other ranks have.
  int64_t Rows(int64_t batch_rows, int64_t other_rows = 0) const {
    if (buffer.rows > 0) return buffer.rows;
    return batch_rows + buffer.extra_rows + (buffer.whole_batch ? other_rows : 0);
  }
  int64_t Cols(int64_t batch_rows, int64_t other_rows = 0) const {
    return buffer.cols + buffer.cols_for_each_row * (batch_rows + other_rows);
  }

  Buffer buffer;
  // `batch_rows` counts the steps of this node's sequences or, for kNoNode, the samples.
  int steps_from = kNoNode;
  int first = 0;
  int last = 0;
};

// A node's private NHWC copy of an input or output that the network stores as NCHW.
struct Reordering {
  static constexpr int kOutput = -1;

  int slot = kOutput;  // Otherwise, the index of an input.
  int64_t channels = 0;
  int value = kNoMatrix;
  int gradient = kNoMatrix;
};

struct PlannedNode {
  bool needed = false;
  // The node whose memory holds this node's output. That is the node itself, unless it is folded or
  // is a view of its input.
  int storage = kNoNode;
  // These, and `buffers`, are indices into Plan::matrices.
  int value = kNoMatrix;
  int gradient = kNoMatrix;
  std::vector<int> buffers;  // By BufferId.
  std::vector<Reordering> reorderings;
  // Whether it is folded into the previous node (see Folding). Its Forward is then not called.
  bool folded = false;
};

// Two sources of sequences (see Node::steps_from) that meet in `node`, where each sample needs the
// same length in both.
struct LengthConstraint {
  const Node* node;
  const Node* first;
  const Node* second;

  std::string DescribeMismatch(int64_t first_steps, int64_t second_steps) const {
    return fmt::format(
        "expected sequences of one length, but \"{}\" has {} steps and \"{}\" has {}",
        first->name(), first_steps, second->name(), second_steps);
  }
};

// Gradient checkpointing: another way to run a plan, which keeps few activations for the backward
// pass and computes the others again. It uses the same matrices, with other live ranges.
struct Recomputation {
  // It is used for a batch whose `kept` matrices would otherwise take at least this many bytes.
  int64_t least_bytes = 0;
  std::vector<int> kept;
  std::vector<LiveRange> live_ranges;  // By matrix, without sizes.
  // By node: the nodes whose Forward runs again just before its Backward.
  std::vector<std::vector<int>> before_backward;
};

// The nodes that a goal runs, and the live range of each matrix that they use. It does not depend
// on the device or the batch size.
struct Plan {
  Plan(const Graph& graph, const Goal& goal);

  LiveRange LiveRangeOf(size_t matrix, int64_t bytes, bool recomputes) const;

  std::vector<PlannedNode> nodes;  // In the order of Graph::nodes().
  std::vector<int> forward;        // The nodes whose Forward is called, in order.
  std::vector<int> backward;       // The nodes whose Backward is called, in order.
  std::vector<int> trained;        // The parameters that get a gradient.
  // The trained parameters whose gradient is dense. The others are only used as lazy embedding
  // tables.
  std::set<int> dense;
  std::vector<PlannedMatrix> matrices;
  std::vector<LengthConstraint> length_constraints;  // Between two data layers.
  // Between a data layer and a layer whose sequences have a fixed length.
  std::vector<LengthConstraint> fixed_length_constraints;
  // Present if there is a backward pass, and the config sets recompute_above_mb.
  std::optional<Recomputation> recomputation;
};

// Cuts the forward pass of a finished plan into about sqrt(N) segments. Only the values that cross
// a cut are kept, and each segment but the last runs forward again just before it runs backward.
Recomputation PlanRecomputation(const Graph& graph, const Plan& plan);

}  // namespace paddle_lite
