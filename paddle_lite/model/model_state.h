#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/config/data_settings.h"
#include "paddle_lite/model/backends.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/model/notices.h"

namespace paddle_lite {

// What is behind a Model. Once one has it, it is only read, and work goes through a Session.
struct ModelState {
  // The weights are undefined until they are initialised or loaded.
  ModelState(const ConfigFile& config, const RunOptions& run, Encoders encoders = {})
      : graph(config, std::move(encoders)),
        backend(MakeBackend(run)),
        weights(graph, *backend),
        options(run) {}

  // With no memory for the weights yet, and no threads: for a model that is loaded to be served.
  ModelState(const ConfigFile& config, const RunOptions& run, Encoders encoders, Weights unloaded)
      : graph(config, std::move(encoders)),
        backend(MakeBackend(WithThreads(run, 1))),
        weights(std::move(unloaded)),
        options(run) {}

  Network network() const { return {graph, weights, *backend, options.seed}; }

  // Files to test or predict on, joined by commas.
  DataFiles Files(const std::string& paths) const {
    return {SplitPaths(paths),
            ReadingOptions(graph.config(), paths == "-" ? DataUse::kStandardInput : DataUse::kTest,
                           options.data_options),
            NoticeOf(options)};
  }

  // The names of an encoder's first `count` ids, made once for all predictors.
  std::span<const std::string> NamesOf(const Encoder& encoder, int64_t count) const;

  Graph graph;
  std::unique_ptr<Backend> backend;
  Weights weights;
  RunOptions options;
  mutable std::atomic<int64_t> batches_predicted = 0;  // So that each prediction draws new samples.

 private:
  mutable std::mutex names_mutex_;
  mutable std::map<const Encoder*, std::vector<std::string>> names_;
};

// A model with a back end for one calling thread.
class Session {
 public:
  // What is not given is as in the model's RunOptions.
  explicit Session(Model model, std::optional<int> threads = {}, std::optional<uint64_t> seed = {});

  Backend& backend() const { return *backend_; }
  Network network() const {
    return {model_.state().graph, model_.state().weights, *backend_, seed_};
  }

 private:
  Model model_;
  std::unique_ptr<Backend> backend_;
  uint64_t seed_;
};

}  // namespace paddle_lite
