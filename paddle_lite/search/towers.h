// Which layers give a model's vectors.
#pragma once

#include <string>
#include <vector>

#include "paddle_lite/search/vector_set.h"

namespace paddle_lite {

// Two nodes, which may be the same.
struct Towers {
  int query;
  int candidate;
};

// By one name or two. Without any: the inputs of a loss on two towers, or else the first layer that
// suits.
Towers ChooseTowers(const Graph& graph, const std::vector<std::string>& layers);

void RequireOneVectorEach(const Graph& graph, int node);

struct NamedVectors {
  VectorSet set;
  std::vector<std::string> names;
};

// `advice` ends the error if the node's items cannot be listed.
NamedVectors EmbedKnownItems(const Network& network, int node, std::string_view advice);

}  // namespace paddle_lite
