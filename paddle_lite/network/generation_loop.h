#pragma once

#include <cstdint>
#include <vector>

namespace paddle_lite {

class Graph;

// The model's `generation` block, checked against its graph.
struct GenerationLoop {
  int from = 0;                   // The node that samples the next token.
  int feed = 0;                   // The data layer that the token is fed back into.
  int64_t context = 0;            // The context window, in tokens. 0 means that there is no limit.
  bool stops_at_context = false;  // Otherwise a full context drops its oldest tokens.
  std::vector<int32_t> end_ids;
};

// Throws an OptionError whose option is relative to the `generation` block.
GenerationLoop CloseLoop(const Graph& graph);

}  // namespace paddle_lite
