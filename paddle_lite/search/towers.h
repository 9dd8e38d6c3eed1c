// Choosing the layers whose outputs are a model's embeddings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/search/vector_set.h"

namespace paddle_lite {

// How many rows of a file are embedded at once.
inline constexpr int kSearchBatchSize = 256;

// The nodes that embed queries and candidates. They may be the same node.
struct Towers {
  int query;
  int candidate;
};

// `layers` names one layer for both, or the queries' and then the candidates'. If it is empty, they
// are the inputs of a two-tower loss, or else the layer before a classifier's logits, or else the
// first output.
Towers ChooseTowers(const Graph& graph, const std::vector<std::string>& layers);

// The towers whose dot products a loss trains, if it ranks items. For a `history`, they are the
// model's first output and the lookup whose table the loss shares.
std::optional<Towers> TowersOfLoss(const Graph& graph, const Node& loss);

void RequireOneVectorEach(const Graph& graph, int node);

struct NamedVectors {
  VectorSet set;
  std::vector<std::string> names;
  // Each row's place among the items of training, the commonest first. Empty if that is the rows'
  // order.
  std::vector<int32_t> popularity = {};
  // What a reranker reads of each row. Empty if no row's text is known.
  std::vector<std::string> texts = {};
  // Whether long texts were cut, and not read in windows. It is not set if that is not known, or
  // makes no difference to the tower.
  std::optional<bool> truncate = {};
};

// Embeds the node's whole vocabulary, or the items that the model keeps. If it has neither,
// the error message ends with `advice`.
NamedVectors EmbedKnownItems(const Network& network, int node, std::string_view advice);

}  // namespace paddle_lite
