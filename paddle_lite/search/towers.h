// Choosing the layers whose outputs are a model's embeddings, and finding the data that they read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/network/graph.h"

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

// The towers whose dot products a loss trains, if it ranks items. For a `history`, they are the
// model's first output and the lookup whose table the loss shares.
std::optional<Towers> TowersOfLoss(const Graph& graph, const Node& loss);

void RequireOneVectorEach(const Graph& graph, int node);

inline bool HoldsOneId(const Node& node) {
  return node.is_data() && node.type().ids && node.type().width() == 1 && !node.type().sequence;
}

// The data layers that `node` depends on, in the graph's order.
std::vector<const Node*> InputsOf(const Graph& graph, int node);

// The data layer that `node` depends on, if there is only one and it holds single ids. The node's
// output can then be computed for every id in the vocabulary.
std::optional<int> FindItemInput(const Graph& graph, int node);

// The data layer that names what a tower embeds: its first that holds a name or an id, or else its
// first.
const Node& NamingInput(const Graph& graph, int tower);

// The tower's first data layer that reads text. Null if it has none.
const Node* TextInput(const Graph& graph, int tower);

}  // namespace paddle_lite
