#pragma once

#include "paddle_lite/tasks/task.h"

namespace paddle_lite {

// Appends a copy of each layer that `tower` comes from, which shares its parameters.
void AppendTower(const Graph& graph, int tower, const std::string& prefix, ModelConfig& network);
// Makes a data layer of text read that column.
void SetTowersColumn(const ColumnRef& column, LayerConfig& text);

// A published embedder as both towers of a model that ranks the test's own answers for each query,
// with its prompts for each. Null if it is no embedder, or if the files have no such pairs.
SharedModel AsTwoTowers(const TestFit& fit);

}  // namespace paddle_lite
