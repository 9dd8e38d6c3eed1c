#pragma once

#include <set>
#include <vector>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// What a caller wants from a graph.
struct Task {
  std::vector<int> targets;  // Nodes whose values it will read. Only what they need is run.
  bool training = false;     // Whether dropout is on.
  // Whether it will go backward from the targets. A loss starts that itself; for any other target
  // of floats, the caller supplies a gradient.
  bool backward = false;
  bool input_gradients = false;     // Whether backward goes on to the data layers.
  bool updates_statistics = false;  // Whether backward also updates what layers count or average.
  // Nodes whose values the caller writes after each Feed. Neither they nor their inputs are run.
  std::vector<int> supplied = {};
};

inline constexpr int kNoBlock = -1;

// A matrix whose size follows the batch, and the moments of a step between which it is in use.
struct Block {
  // `other_rows` are those of the batch that other ranks have.
  int64_t Rows(int64_t batch_rows, int64_t other_rows = 0) const {
    if (buffer.rows > 0) return buffer.rows;
    return batch_rows + buffer.extra_rows + (buffer.whole_batch ? other_rows : 0);
  }
  int64_t Cols(int64_t batch_rows, int64_t other_rows = 0) const {
    return buffer.cols + (buffer.col_for_each_row ? batch_rows + other_rows : 0);
  }

  Buffer buffer;
  int steps_from =
      kNoNode;  // The batch has a row for each step of this data layer, or else each sample.
  int first = 0;
  int last = 0;
};

// A node's own copy, with the channels last, of values that are stored as they are shaped.
struct Reordering {
  static constexpr int kOutput = -1;

  int slot = kOutput;  // Or the number of an input.
  int64_t channels = 0;
  int value = kNoBlock;
  int gradient = kNoBlock;
};

struct PlannedNode {
  bool needed = false;
  int storage =
      kNoNode;  // The node that holds its values: itself, unless it passes its input through.
  int value = kNoBlock;
  int gradient = kNoBlock;
  std::vector<int> buffers;  // By BufferId.
  std::vector<Reordering> reorderings;
  // Whether the node before does its work and holds its values. Its Forward is then left out.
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

// Which nodes a task runs, and when each needs memory. It depends on neither device nor batch.
struct Plan {
  Plan(const Graph& graph, const Task& task);

  std::vector<PlannedNode> nodes;  // Like Graph::nodes().
  std::vector<int> forward;        // The nodes whose Forward is called, in order.
  std::vector<int> backward;       // Likewise.
  std::vector<int> trained;        // The parameters that get a gradient.
  // Those of them that backward reaches other than as a lazy table. The rest have only sparse rows.
  std::set<int> dense;
  std::vector<Block> blocks;
  std::vector<LengthConstraint> length_constraints;  // Between two data layers.
  // Between a data layer and a layer whose sequences have a fixed length.
  std::vector<LengthConstraint> fixed_length_constraints;
};

}  // namespace paddle_lite
