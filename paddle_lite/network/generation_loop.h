#pragma once

#include <cstdint>
#include <optional>

namespace paddle_lite {

class Graph;

// The model's `generation` block, checked against its graph.
struct GenerationLoop {
  int from = 0;         // The node that draws ids.
  int feed = 0;         // The data layer that gets them back.
  int64_t context = 0;  // The most steps that the network sees at once. 0 means any number.
  std::optional<int32_t> end_id;
};

// Throws OptionError, with options named as within the block.
GenerationLoop CloseLoop(const Graph& graph);

}  // namespace paddle_lite
