#pragma once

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
  bool input_gradients = false;  // Whether backward goes on to the data layers.
};

inline constexpr int kNoBlock = -1;

// A matrix whose rows follow the batch, and the moments of a step between which it is in use.
struct Block {
  int64_t fixed_rows = 0;    // If 0, it has a row for each sample,
  int steps_from = kNoNode;  // or for each step of this data layer.
  int64_t cols = 0;
  DType dtype = DType::kFloat32;
  int first = 0;
  int last = 0;
};

struct PlannedNode {
  bool needed = false;
  int storage =
      kNoNode;  // The node that holds its values: itself, unless it passes its input through.
  int value = kNoBlock;
  int gradient = kNoBlock;
  std::vector<int> buffers;  // By BufferId.
};

// Which nodes a task runs, and when each needs memory. It depends on neither device nor batch.
struct Plan {
  Plan(const Graph& graph, const Task& task);

  std::vector<PlannedNode> nodes;  // Like Graph::nodes().
  std::vector<int> forward;        // The nodes whose Forward is called, in order.
  std::vector<int> backward;       // Likewise.
  std::vector<int> trained;        // The parameters that get a gradient.
  std::vector<Block> blocks;
};

}  // namespace paddle_lite
