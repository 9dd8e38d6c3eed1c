#include "paddle_lite/training/step_batches.h"

#include <algorithm>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

Batch& StepBatches::OneStep::Next() {
  if (count == batches.size()) batches.emplace_back();
  return batches[count];
}

std::span<const Batch> StepBatches::Of(int64_t step) const {
  const OneStep& one = steps_[step % steps_kept()];
  return std::span(one.batches).first(one.count);
}

bool StepBatches::Read(int64_t step, BatchSource& source, int batch_size,
                       const std::optional<Deal>& deal) {
  const auto read = [&](Batch& batch) {
    return deal ? source.NextDealt(batch_size, *deal, batch) > 0 : source.Next(batch_size, batch);
  };
  OneStep& one = steps_[step % steps_kept()];
  for (one.count = 0; one.count < batches_per_step_ && read(one.Next());) ++one.count;
  return one.count > 0;
}

void StepBatches::Divide(int64_t step, const Graph& graph, Batch& samples) {
  OneStep& one = steps_[step % steps_kept()];
  one.count = 0;
  if (batches_per_step_ == 1) {
    std::swap(one.Next(), samples);
    ++one.count;
    return;
  }
  OrderSamples(samples.samples, std::nullopt, numbers_);
  const size_t size = DivideRoundingUp(samples.samples, static_cast<int64_t>(batches_per_step_));
  for (size_t first = 0; first < numbers_.size(); first += size, ++one.count) {
    GatherSamples(graph, samples,
                  std::span(numbers_).subspan(first, std::min(size, numbers_.size() - first)),
                  one.Next());
  }
}

}  // namespace paddle_lite
