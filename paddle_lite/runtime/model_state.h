#pragma once

#include <memory>

#include "paddle_lite/data/batch_source.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/runtime/backends.h"
#include "paddle_lite/training/settings.h"

namespace paddle_lite {

// What is behind a Model.
struct ModelState {
  // The weights are undefined until they are initialised or loaded.
  ModelState(const ConfigFile& config, const RunOptions& run, Encoders encoders = {})
      : graph(config, std::move(encoders)),
        backend(MakeBackend(run)),
        weights(graph, *backend),
        options(run) {}

  Network network() const { return {graph, weights, *backend, options.seed}; }

  // Files to test or predict on, joined by commas.
  DataFiles Files(const std::string& paths) const {
    return {SplitPaths(paths),
            ReadingOptions(graph.config(), paths == "-" ? DataUse::kStandardInput : DataUse::kTest,
                           options.data_options),
            options.on_notice};
  }

  Graph graph;
  std::unique_ptr<Backend> backend;
  Weights weights;
  RunOptions options;
  int64_t batches_predicted = 0;  // So that each prediction draws new samples.
};

}  // namespace paddle_lite
