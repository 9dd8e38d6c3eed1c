// Growing the vocabularies and label sets of a model that is fine-tuned on new data.
#pragma once

#include <set>
#include <string>

#include "paddle_lite/model/weight_loading.h"

namespace paddle_lite {

// The data layers whose vocabularies may grow. A vocabulary does not grow if nothing would train
// the new embedding rows, since "unseen" is better than a random row. Labels always grow, because
// every sample needs its class.
std::set<std::string> GrowingLayers(const ConfigFile& config, int passes);

// The old and new sizes of each vocabulary that has grown since `initial`, with its old ids
// unchanged.
GrownCounts FindGrownCounts(const ModelFile& initial, const Graph& graph);

}  // namespace paddle_lite
