#pragma once

#include <memory>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/runtime/backends.h"

namespace paddle_lite {

// What is behind a Model.
struct ModelState {
  // The weights are undefined until they are initialised or loaded.
  ModelState(const ConfigFile& config, const RunOptions& run)
      : graph(config), backend(MakeBackend(run)), weights(graph, *backend), seed(run.seed) {}

  Network network() const { return {graph, weights, *backend, seed}; }

  Graph graph;
  std::unique_ptr<Backend> backend;
  Weights weights;
  uint64_t seed;
};

}  // namespace paddle_lite
