#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/config/data_settings.h"
#include "paddle_lite/model/backends.h"
#include "paddle_lite/model/choose_files.h"
#include "paddle_lite/network/executor.h"

namespace paddle_lite {

struct ModelState;
using SharedModel = std::shared_ptr<const ModelState>;

// A network with its weights. Once it is shared, it is only read, and each thread computes through
// an ExecutionContext of its own.
struct ModelState {
  // Allocates the weights, whose values are undefined until they are initialised or loaded.
  ModelState(const ConfigFile& config, const RunOptions& run, Encoders encoders = {},
             TableSlices slices = {})
      : graph(config, std::move(encoders)),
        backend(MakeBackend(run)),
        weights(graph, *backend, std::move(slices)),
        options(OnCardOf(*backend, run)) {}

  // For inference: it allocates no weights and starts no threads. The caller then assigns
  // `weights`.
  ModelState(const ConfigFile& config, const RunOptions& run, Encoders encoders, Weights unloaded)
      : graph(config, std::move(encoders)),
        backend(MakeBackend(WithThreads(run, 1))),
        weights(std::move(unloaded)),
        options(OnCardOf(*backend, run)) {}

  Network network() const { return {graph, weights, *backend, options.seed}; }

  // Turns a comma-separated list of files to test or predict on into paths and reading options.
  DataFiles Files(const std::string& paths) const {
    return ChooseFiles(graph.config(), DataUse::kOther, paths, options);
  }
  // The same for a request's option of this name, which may hold the rows themselves.
  DataFiles Files(const schema::Data& data, const std::string& option) const {
    return ChooseFiles(graph.config(), DataUse::kOther, data, option, options);
  }

  // The names of an encoder's first `count` ids. They are cached, so that all predictors share
  // them.
  std::span<const std::string> NamesOf(const Encoder& encoder, int64_t count) const;

  // The packed weights that all of this model's CPU back ends share. The weights must not change
  // after the first call.
  std::shared_ptr<cpu::PackedWeightCache> PackedWeights() const;

  Graph graph;
  std::unique_ptr<Backend> backend;
  Weights weights;
  RunOptions options;
  SharedModel weights_owner;  // Present if the weights are those of another model.
  // Numbers the batches, so that each prediction samples with new random numbers.
  mutable std::atomic<int64_t> batches_predicted = 0;

 private:
  // Other back ends must use the weights' card, whichever is current on their threads.
  static RunOptions OnCardOf(const Backend& holder, RunOptions run) {
    if (run.use_gpu) run.gpu.card = holder.card();
    return run;
  }

  mutable std::mutex names_mutex_;
  mutable std::map<const Encoder*, std::vector<std::string>> names_;
  mutable std::once_flag packed_weights_made_;
  mutable std::shared_ptr<cpu::PackedWeightCache> packed_weights_;
};

// What one thread needs to run a shared model: a back end of its own, with its thread pool or CUDA
// stream, and a seed.
class ExecutionContext {
 public:
  // `threads` and `seed` default to those in the model's RunOptions.
  explicit ExecutionContext(SharedModel model, std::optional<int> threads = {},
                            std::optional<uint64_t> seed = {});

  Backend& backend() const { return *backend_; }
  int threads() const { return threads_; }
  const RunOptions& options() const { return model_->options; }
  Network network() const { return {model_->graph, model_->weights, *backend_, seed_}; }

 private:
  SharedModel model_;
  int threads_;
  std::unique_ptr<Backend> backend_;
  uint64_t seed_;
};

}  // namespace paddle_lite
