// Which of a prediction's outputs are embeddings of a text, and so can be averaged over windows.
#pragma once

#include <span>
#include <vector>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// A vector that is computed from one `subwords` layer alone, and is no classifier's, reranker's or
// regressor's answer.
struct TextEmbedding {
  size_t output = 0;        // Its index among the targets.
  int averaged = kNoNode;   // The node whose vectors are averaged: the target, or else its input.
  bool is_unit = false;     // Whether the target is normalised.
  int text = kNoNode;       // The data layer of the ids.
  std::vector<int> inputs;  // That layer, and those of its token types.
};

struct TextOutputs {
  std::vector<TextEmbedding> embeddings;
  // The columns with a max_length that any other target reads. Those answer for a cut text.
  std::vector<int> cut_columns;
};

TextOutputs FindTextOutputs(const Graph& graph, std::span<const int> targets);

}  // namespace paddle_lite
