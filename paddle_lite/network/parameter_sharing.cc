#include <algorithm>

#include "paddle_lite/network/graph.h"

namespace paddle_lite {
namespace {

// Follows `share` to the layer that owns the parameters. `owners` remembers the answer for each
// layer on the way, so that a long chain is followed only once.
int FindOwnerLayer(const ConfigFile& config, const LayerOrder& order, int index,
                   std::vector<int>& owners) {
  const auto& layers = config.proto().model().layer();
  std::vector<int> chain;
  while (owners[index] == kNoNode && layers[index].has_share()) {
    RequireOption(std::ssize(chain) < layers.size(), "share",
                  "`share` goes in a cycle; one layer has to own the parameters");
    chain.push_back(index);
    index = order.Find(layers[index].share(), "share");
  }
  const int owner = owners[index] == kNoNode ? index : owners[index];
  for (const int layer : chain) owners[layer] = owner;
  return owner;
}

void RecordUse(GraphParameter& parameter, const Parameter& use) {
  RequireOption(use.shape == parameter.declared->shape, "share",
                "cannot share \"{}\", which is {}: this layer needs {}", parameter.name,
                ToString(parameter.declared->shape), ToString(use.shape));

  parameter.use = std::min(parameter.use, use.use);
  parameter.only_looked_up = parameter.only_looked_up && use.table.has_value();
  if (!use.table) return;
  RequireOption(parameter.padding_row.value_or(use.table->padding_row) == use.table->padding_row,
                "share", "lookups that share \"{}\" should have the same padding_id",
                parameter.name);
  parameter.padding_row = use.table->padding_row;
}

// Parameters are shared by name, and a layer owns those that its `share` layer lacks. So an fc can
// be tied to a lookup's `weight`, and still have its own `bias`.
void AddParameters(int index, const Node& owner, Node& node, std::vector<GraphParameter>& all) {
  const bool shares = &owner != &node;
  RequireOption(
      !shares || !node.config->has_frozen() || node.config->frozen() == owner.config->frozen(),
      "frozen", "shared parameters are frozen for all layers or for none; set `frozen` on \"{}\"",
      owner.name());
  const float scale = NonNegativeOption("learning_rate_scale", node.config->learning_rate_scale());
  RequireOption(
      !node.config->has_learning_rate_scale() || scale == owner.config->learning_rate_scale(),
      "learning_rate_scale",
      "shared parameters have one learning rate; set `learning_rate_scale` on \"{}\"",
      owner.name());
  bool found_any = false;
  for (const Parameter& parameter : node.spec.parameters) {
    const auto& owned = owner.spec.parameters;
    const auto found = std::ranges::find(owned, parameter.name, &Parameter::name);
    if (shares && !parameter.constant && found != owned.end()) {
      node.parameters.push_back(owner.parameters[found - owned.begin()]);
      found_any = true;
    } else {
      node.parameters.push_back(static_cast<int>(all.size()));
      all.push_back({.name = node.name() + "." + parameter.name,
                     .owner = index,
                     .declared = &parameter,
                     .trainable = !parameter.constant && !parameter.statistic &&
                                  !parameter.frozen && !node.config->frozen()});
    }
    RecordUse(all[node.parameters.back()], parameter);
  }
  RequireOption(!shares || found_any || node.config->inherits_options(), "share",
                "{} has no parameter that this layer can use", owner.place);
}

}  // namespace

std::vector<GraphParameter> CollectParameters(const ConfigFile& config, const LayerOrder& order,
                                              const std::vector<int>& first_node,
                                              std::vector<Node>& nodes) {
  std::vector<GraphParameter> all;
  std::vector<int> owners(first_node.size(), kNoNode);
  for (const bool sharing : {false, true}) {  // Owners first.
    for (const int layer : order.sorted()) {
      const int index = first_node[layer];
      if (nodes[index].config->has_share() != sharing) continue;
      WithinLayer(config, layer, [&] {
        const int owner = first_node[FindOwnerLayer(config, order, layer, owners)];
        AddParameters(index, nodes[owner], nodes[index], all);
      });
    }
  }
  return all;
}

}  // namespace paddle_lite
