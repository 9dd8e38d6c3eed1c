#include "paddle_lite/model/model_state.h"

#include <vector>

#include "math/cpu/packed_weight_cache.h"

namespace paddle_lite {

std::span<const std::string> ModelState::NamesOf(const Encoder& encoder, int64_t count) const {
  const std::scoped_lock lock(names_mutex_);
  std::vector<std::string>& names = names_[&encoder];
  names.reserve(count);
  while (std::ssize(names) < count)
    names.push_back(encoder.NameOf(static_cast<int32_t>(names.size())));
  return names;
}

std::shared_ptr<cpu::PackedWeightCache> ModelState::PackedWeights() const {
  if (weights_owner) return weights_owner->PackedWeights();
  std::call_once(packed_weights_made_, [this] {
    std::vector<Matrix> matrices;
    matrices.reserve(graph.parameters().size());
    for (size_t i = 0; i < graph.parameters().size(); ++i) matrices.push_back(weights[i]);
    packed_weights_ = std::make_shared<cpu::PackedWeightCache>(matrices);
  });
  return packed_weights_;
}

ExecutionContext::ExecutionContext(SharedModel model, std::optional<int> threads,
                                   std::optional<uint64_t> seed)
    : model_(std::move(model)) {
  Require(!model_->weights.is_divided(),
          "this model's tables are divided among the ranks, so load the file that training saved");
  const RunOptions& run = model_->options;
  threads_ = ThreadCount(WithThreads(run, threads.value_or(run.threads)));
  backend_ = MakeBackend(WithThreads(run, threads_), model_->PackedWeights());
  seed_ = seed.value_or(run.seed);
}

}  // namespace paddle_lite
