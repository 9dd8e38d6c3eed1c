// Choosing the layers whose outputs are a model's embeddings.
#pragma once

#include <string>
#include <vector>

#include "paddle_lite/search/vector_set.h"

namespace paddle_lite {

// The nodes that embed queries and candidates. They may be the same node.
struct Towers {
  int query;
  int candidate;
};

// `layers` names one layer for both, or the queries' and then the candidates'. If it is empty, they
// are the inputs of a two-tower loss, or else the layer before a classifier's logits, or else the
// first output.
Towers ChooseTowers(const Graph& graph, const std::vector<std::string>& layers);

void RequireOneVectorEach(const Graph& graph, int node);

struct NamedVectors {
  VectorSet set;
  std::vector<std::string> names;
};

// Embeds the node's whole vocabulary. If it has none, the error message ends with `advice`.
NamedVectors EmbedKnownItems(const Network& network, int node, std::string_view advice);

}  // namespace paddle_lite
