#include <algorithm>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/batching/unseen_values.h"

namespace paddle_lite {
namespace {

class MemorySource : public IndexedSource {
 public:
  MemorySource(const Graph& graph, Batch all, const Split& split, std::string title)
      : IndexedSource(std::move(title)), graph_(graph), all_(std::move(all)) {
    for (int64_t sample = 0; sample < all_.samples; ++sample) {
      if (split.Takes(sample)) AddSample(sample);
    }
    RequireSamples(name(), samples(), split);
  }

  bool Next(int batch_size, Batch& batch) override {
    const std::span<const int64_t> next = TakeNext(batch_size);
    if (!next.empty()) GatherSamples(graph_, all_, next, batch);
    return !next.empty();
  }

 private:
  const Graph& graph_;
  Batch all_;
};

void KeepFields(const Inputs& inputs, KeptFields kept, Batch& all) {
  for (ColumnRef& column : kept.columns) column.is_optional = true;
  const PlainColumns columns(kept.columns);
  InputIndex index(inputs.list());
  InputFields fields("", columns);
  if (fields.Bind(index, /*whole=*/nullptr) != all.samples) return;
  fields.ForEachSample([&](int64_t sample, const Fields& row) {
    all.kept.emplace_back(row.values.begin(), row.values.end());
    if (kept.has_place) all.kept.back().push_back(fmt::format("sample {}", sample));
  });
}

}  // namespace

std::unique_ptr<BatchSource> OpenInputs(const Graph& graph, const Plan& plan, const Inputs& inputs,
                                        const Split& split, const std::string& name,
                                        const Notice& notice, bool is_test_data,
                                        const KeptFields& kept) {
  InputBatcher batcher(graph, plan, /*finite_only=*/true);
  if (is_test_data) AllowUnknownClasses(graph, plan, batcher.tally());
  // A new batcher's counts start at 1, so that a predictor never has to store an example.
  batcher.tally().unseen_values.clear();
  batcher.tally().unseen_tokens = {};
  Batch all;
  AtPlace(name, [&] { batcher.Fill(inputs, all); });
  if (!kept.empty()) AtPlace(name, [&] { KeepFields(inputs, kept, all); });
  for (const std::string& warning : DescribeTally(batcher.tally(), name, all.samples)) {
    if (notice) notice(warning);
  }
  return std::make_unique<MemorySource>(graph, std::move(all), split, name);
}

void GatherSamples(const Graph& graph, const Batch& from, std::span<const int64_t> numbers,
                   Batch& to) {
  to.samples = std::ssize(numbers);
  to.columns.resize(from.columns.size());
  for (const int input : graph.inputs()) {
    const Column& all = from.columns[graph.node(input).column];
    Column& part = to.columns[graph.node(input).column];
    part.Clear(/*sequence=*/!all.offsets.empty());  // A column that nothing needs is empty.
    for (const int64_t sample : numbers) part.Append(all, from.samples, sample, sample + 1);
  }
  to.kept.clear();
  if (from.kept.empty()) return;
  for (const int64_t sample : numbers) to.kept.push_back(from.kept[sample]);
}

}  // namespace paddle_lite
