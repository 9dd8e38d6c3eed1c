#include "paddle_lite/model/model_state.h"

namespace paddle_lite {

std::span<const std::string> ModelState::NamesOf(const Encoder& encoder, int64_t count) const {
  const std::scoped_lock lock(names_mutex_);
  std::vector<std::string>& names = names_[&encoder];
  names.reserve(count);
  while (std::ssize(names) < count)
    names.push_back(encoder.NameOf(static_cast<int32_t>(names.size())));
  return names;
}

ExecutionContext::ExecutionContext(Model model, std::optional<int> threads,
                                   std::optional<uint64_t> seed)
    : model_(std::move(model)) {
  const RunOptions& run = model_.state().options;
  backend_ = MakeBackend(WithThreads(run, threads.value_or(run.threads)));
  seed_ = seed.value_or(run.seed);
}

}  // namespace paddle_lite
