// What an initial model's vocabularies and labels may gain from new data.
#pragma once

#include <set>
#include <string>

#include "paddle_lite/model/weight_loading.h"

namespace paddle_lite {

// The data layers that may get more ids. A new word is better left unseen than given a random row
// that nothing trains; but a sample cannot do without its label.
std::set<std::string> GrowingLayers(const ConfigFile& config, int passes);

// For each data layer that has more ids than it had in `initial`, whose own keep their meaning.
GrownCounts FindGrownCounts(const ModelFile& initial, const Graph& graph);

}  // namespace paddle_lite
