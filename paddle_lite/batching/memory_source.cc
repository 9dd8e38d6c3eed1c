#include "paddle_lite/batching/memory_source.h"

#include <algorithm>

#include "paddle_lite/batching/encoding_notices.h"
#include "paddle_lite/batching/input_batcher.h"

namespace paddle_lite {
namespace {

class MemorySource : public BatchSource {
 public:
  MemorySource(const Graph& graph, Batch all, const Split& split, std::string name)
      : graph_(graph), all_(std::move(all)), name_(std::move(name)) {
    for (int64_t sample = 0; sample < all_.samples; ++sample) {
      if (split.Takes(sample)) taken_.push_back(sample);
    }
    RequireSamples(name_, std::ssize(taken_), split);
  }

  int64_t samples() const override { return std::ssize(taken_); }
  const std::string& name() const override { return name_; }

  void StartPass(std::optional<uint64_t> shuffle_key) override {
    OrderSamples(samples(), shuffle_key, order_);
    for (int64_t& sample : order_) sample = taken_[sample];
    left_ = order_;
  }

  bool Next(int batch_size, Batch& batch) override {
    if (left_.empty()) return false;
    GatherSamples(graph_, all_, left_.first(std::min<size_t>(batch_size, left_.size())), batch);
    left_ = left_.subspan(batch.samples);
    return true;
  }

 private:
  const Graph& graph_;
  Batch all_;
  std::string name_;
  std::vector<int64_t> taken_;
  std::vector<int64_t> order_;
  std::span<const int64_t> left_;  // The rest of this epoch's order.
};

Batch EncodeAllInputs(InputBatcher& batcher, const Inputs& inputs, const std::string& name,
                      const Notice& notice) {
  // A new batcher's counts start at 1, so that a predictor never has to store an example.
  batcher.tally().unseen_values.clear();
  batcher.tally().unseen_tokens = {};
  Batch all;
  try {
    batcher.Fill(inputs, all);
  } catch (const Error& error) {
    Fail("{}: {}", name, error.what());
  }
  for (const std::string& warning : DescribeTally(batcher.tally(), name, all.samples)) {
    if (notice) notice(warning);
  }
  return all;
}

}  // namespace

std::unique_ptr<BatchSource> OpenInputs(const Graph& graph, const Plan& plan, const Inputs& inputs,
                                        const Split& split, const std::string& name,
                                        const Notice& notice) {
  InputBatcher batcher(graph, plan, /*finite_only=*/true);
  return std::make_unique<MemorySource>(graph, EncodeAllInputs(batcher, inputs, name, notice),
                                        split, name);
}

std::unique_ptr<BatchSource> OpenTestInputs(const Graph& graph, const Plan& plan,
                                            const Inputs& inputs, const std::string& name,
                                            const Notice& notice) {
  InputBatcher batcher(graph, plan, /*finite_only=*/true);
  AllowUnknownClasses(graph, plan, batcher.tally());
  return std::make_unique<MemorySource>(graph, EncodeAllInputs(batcher, inputs, name, notice),
                                        Split(), name);
}

void GatherSamples(const Graph& graph, const Batch& from, std::span<const int64_t> numbers,
                   Batch& to) {
  to.samples = std::ssize(numbers);
  to.columns.resize(from.columns.size());
  for (const int input : graph.inputs()) {
    const ArgumentType& type = graph.node(input).type();
    const Column& all = from.columns[graph.node(input).column];
    Column& part = to.columns[graph.node(input).column];
    const bool is_sequence = !all.offsets.empty();  // A column that nothing needs is empty.
    const int64_t width = type.width();
    const int64_t doubles_in_sample = std::ssize(all.doubles) / std::max<int64_t>(from.samples, 1);
    part.Clear(is_sequence);
    for (const int64_t sample : numbers) {
      const int64_t first = is_sequence ? all.offsets[sample] : sample;
      const int64_t end = is_sequence ? all.offsets[sample + 1] : sample + 1;
      const auto append = [&](const auto& values, auto& gathered) {
        if (values.empty()) return;
        gathered.insert(gathered.end(), values.begin() + first * width,
                        values.begin() + end * width);
      };
      append(all.floats, part.floats);
      append(all.ids, part.ids);
      const auto doubles = all.doubles.begin() + sample * doubles_in_sample;
      part.doubles.insert(part.doubles.end(), doubles, doubles + doubles_in_sample);
      if (is_sequence) part.EndSequence(end - first);
    }
  }
}

}  // namespace paddle_lite
