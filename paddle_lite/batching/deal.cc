#include "paddle_lite/batching/deal.h"

#include <algorithm>

namespace paddle_lite {

Deal Deal::All() {
  return {0, [](int /*rank*/, int64_t samples) { return Range{0, samples}; }};
}

Deal Deal::None() {
  return {0, [](int /*rank*/, int64_t /*samples*/) { return Range(); }};
}

Deal Deal::Shards(int rank, int ranks) {
  const auto shard = [ranks](int of_rank, int64_t samples) {
    const Range even = Share(samples, of_rank, ranks);
    return Range{even.begin, std::max(even.end, even.begin + 1)};
  };
  return {rank, shard, /*makes_shards=*/true};
}

Deal Deal::Batches(int rank, int batch_size) {
  return {rank, [batch_size](int64_t of_rank, int64_t samples) {
            return Range{std::min(samples, of_rank * batch_size),
                         std::min(samples, (of_rank + 1) * batch_size)};
          }};
}

void Deal::Mark(int64_t samples, Batch& batch) const {
  const Range own = Own(samples);
  batch.samples = own.size();
  batch.is_shard = makes_shards;
  batch.place = makes_shards ? RowPlace{own.begin, samples - own.size()} : RowPlace();
}

void Deal::Mark(int64_t steps_before, int64_t steps, Column& column) const {
  column.place = makes_shards ? RowPlace{steps_before, steps - column.offsets.back()} : RowPlace();
}

void Deal::Take(const Batch& whole, Batch& own) const {
  const Range samples = Own(whole.samples);
  Mark(whole.samples, own);
  own.columns.resize(whole.columns.size());
  for (size_t i = 0; i < whole.columns.size(); ++i) {
    const Column& from = whole.columns[i];
    Column& to = own.columns[i];
    const bool is_sequence = !from.offsets.empty();
    to.Clear(is_sequence);
    to.Append(from, whole.samples, samples.begin, samples.end);
    if (is_sequence) Mark(from.offsets[samples.begin], from.offsets.back(), to);
  }
}

}  // namespace paddle_lite
