#include "paddle_lite/training/frozen_features.h"

#include <xxhash.h>

#include <algorithm>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {
namespace {

// Samples that come after this much is kept are computed again in each epoch.
constexpr int64_t kMaxKeptFeatureBytes = int64_t{1} << 30;

// The nodes whose values for a sample never change during training. Only a published model's layers
// and the pooling after them count, since those are known to treat each sample alone.
std::vector<bool> FindFrozenNodes(const Graph& graph) {
  const auto& sources = graph.config().proto().model().source();
  std::vector<bool> frozen(graph.nodes().size(), false);
  for (size_t index = 0; index < frozen.size(); ++index) {
    const Node& node = graph.nodes()[index];
    const bool is_published = std::ranges::any_of(sources, [&](const PublishedSource& source) {
      return node.name().starts_with(source.layer_prefix());
    });
    const bool reads_frozen = std::ranges::all_of(node.inputs, [&](int input) {
      const Node& source = graph.node(input);
      // A random crop seldom comes twice, so keeping its features would only fill the memory.
      return frozen[input] || (is_published && source.is_data() &&
                               source.config->data().image().crop_padding() == 0);
    });
    const bool is_trained = std::ranges::any_of(
        node.parameters, [&](int parameter) { return graph.parameters()[parameter].trainable; });
    const bool is_dropout = node.layer->PassesThrough(false) != node.layer->PassesThrough(true);
    frozen[index] =
        !node.is_data() && !node.is_loss() && reads_frozen && !is_trained && !is_dropout &&
        (is_published || node.layer->PassesThrough(true) || TraitsOf(*node.config).pools_steps);
  }
  return frozen;
}

// With LoRA in every block, little more than a table lookup is frozen. That is quicker to compute
// than to keep.
bool HasLoraFromFirstBlock(const Graph& graph) {
  const auto first =
      std::ranges::find_if(graph.nodes(), [](const Node& node) { return node.traits.is_linear; });
  return first != graph.nodes().end() && first->config->has_lora() && !first->config->frozen();
}

// The rows of one sample in a batch's column of `width` values a row.
template <typename T>
std::span<const T> RowsOfSample(const std::vector<T>& values, const Column& column, int64_t sample,
                                int64_t width) {
  if (column.offsets.empty()) return std::span(values).subspan(sample * width, width);
  return std::span(values).subspan(column.offsets[sample] * width,
                                   (column.offsets[sample + 1] - column.offsets[sample]) * width);
}

}  // namespace

FrozenFeatures::FrozenFeatures(const Network& network) : network_(network) {
  const Graph& graph = network.graph;
  if (graph.config().proto().model().source().empty() || HasLoraFromFirstBlock(graph)) return;
  const std::vector<bool> frozen = FindFrozenNodes(graph);
  const Plan whole(graph, {graph.losses()});
  std::set<int> outputs;
  for (size_t index = 0; index < frozen.size(); ++index) {
    if (frozen[index] || !whole.nodes[index].needed) continue;
    std::ranges::copy_if(graph.nodes()[index].inputs, std::inserter(outputs, outputs.end()),
                         [&](int input) { return frozen[input]; });
  }
  if (outputs.empty()) return;
  outputs_.assign(outputs.begin(), outputs.end());
  executor_.emplace(network, Goal{outputs_});
  std::ranges::copy_if(graph.inputs(), std::back_inserter(inputs_),
                       [&](int input) { return executor_->plan().nodes[input].needed; });
}

Goal FrozenFeatures::Shorten(Goal goal) const {
  goal.supplied = outputs_;
  // The data layers are still read, for their hashes and for the lengths of their sequences.
  goal.targets.insert(goal.targets.end(), inputs_.begin(), inputs_.end());
  return goal;
}

FrozenFeatures::SampleKey FrozenFeatures::KeyOf(const Batch& batch, int64_t sample) const {
  XXH128_hash_t hash{};
  for (const int input : inputs_) {
    const Node& node = network_.graph.node(input);
    const Column& column = batch.columns[node.column];
    const int64_t width = node.type().width();
    const std::span<const std::byte> bytes =
        node.type().ids ? std::as_bytes(RowsOfSample(column.ids, column, sample, width))
                        : std::as_bytes(RowsOfSample(column.floats, column, sample, width));
    const std::array chained = {hash, XXH3_128bits(bytes.data(), bytes.size())};
    hash = XXH3_128bits(chained.data(), sizeof chained);
  }
  return {hash.high64, hash.low64};
}

void FrozenFeatures::ComputeMissing(const Batch& batch) {
  std::vector<int64_t> samples;
  for (int64_t sample = 0; sample < batch.samples; ++sample) {
    if (!kept_.contains(keys_[sample])) samples.push_back(sample);
  }
  if (samples.empty()) return;
  GatherSamples(network_.graph, batch, samples, missing_);
  executor_->Feed(missing_, 0);
  executor_->Forward();
  samples_computed_ += missing_.samples;

  std::vector<SampleFeatures> computed(samples.size());
  for (const int output : outputs_) {
    executor_->Fetch(output, fetched_);
    for (int64_t i = 0; i < missing_.samples; ++i) {
      const auto rows =
          RowsOfSample(fetched_.floats, fetched_, i, network_.graph.node(output).type().width());
      computed[i].emplace_back(rows.begin(), rows.end());
    }
  }
  for (size_t i = 0; i < samples.size(); ++i) {
    for (const std::vector<float>& values : computed[i])
      kept_bytes_ += static_cast<int64_t>(std::span(values).size_bytes());
    if (kept_bytes_ > kMaxKeptFeatureBytes) past_limit_.push_back(keys_[samples[i]]);
    kept_[keys_[samples[i]]] = std::move(computed[i]);
  }
}

void FrozenFeatures::Supply(const Batch& batch, const Executor& executor) {
  if (outputs_.empty()) return;
  keys_.resize(batch.samples);
  for (int64_t sample = 0; sample < batch.samples; ++sample) keys_[sample] = KeyOf(batch, sample);
  ComputeMissing(batch);
  for (size_t i = 0; i < outputs_.size(); ++i) {
    fetched_.floats.clear();
    for (const SampleKey& key : keys_) {
      const std::vector<float>& values = kept_.at(key)[i];
      fetched_.floats.insert(fetched_.floats.end(), values.begin(), values.end());
    }
    network_.backend.Upload(fetched_.floats, executor.Value(outputs_[i]).value);
  }
  for (const SampleKey& key : past_limit_) kept_.erase(key);
  past_limit_.clear();
}

}  // namespace paddle_lite
