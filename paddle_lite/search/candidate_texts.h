// The texts of an index's candidates, which a reranker reads. A name may be only an id.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

// The tower's first data layer that reads text. Null if it has none.
const Node* TextInput(const Graph& graph, int tower);

// A field that holds a list is read as its items, with spaces between them.
std::string FieldAsText(std::string_view field);

// Each sample's text for that layer. Empty if there is none.
std::vector<std::string> TextsOfSamples(const Graph& graph, int tower, const Inputs& samples);

// For an index file that does not say: whether its names are what its vectors were computed from.
bool NamesAreTexts(const SharedModel& model, int tower, const NamedVectors& candidates);

}  // namespace paddle_lite
