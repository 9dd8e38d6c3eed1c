#include "paddle_lite/generation/decoder.h"

#include <algorithm>
#include <array>

#include "math/philox.h"
#include "paddle_lite/data/encoders/token_encoder.h"

namespace paddle_lite {
namespace {

// Prefill runs in chunks of this many tokens, so that activation memory does not grow with the
// prompt.
constexpr int64_t kPrefillChunk = 64;

const GenerationLoop& LoopOf(const Graph& graph) {
  if (!graph.generation()) {
    graph.config().FailAt("model",
                          "the model does not generate; it needs a block such as `generation { "
                          "from: \"next\" feed: \"tokens\" }`");
  }
  return *graph.generation();
}

}  // namespace

Decoder::Decoder(const Network& network)
    : network_(network),
      loop_(LoopOf(network.graph)),
      from_(network.graph.node(loop_.from)),
      feed_(network.graph.node(loop_.feed)),
      executor_(network, {{from_.inputs[0]}}),
      random_key_(RandomKey(network.seed, "layer " + from_.name())),
      batch_{.columns = std::vector<Column>(network.graph.inputs().size())} {
  static_assert(TokenEncoder::kUnseen == 0 && TokenEncoder::kMark == 1);
  if (feed_.config->data().has_tokens()) special_ids_ = loop_.end_id == TokenEncoder::kMark ? 1 : 2;
}

SamplingOptions Decoder::configured_sampling() const {
  const SamplingIdConfig& config = from_.config->sampling_id();
  return {config.temperature(), config.top_k(), config.top_p()};
}

void Decoder::Start(std::span<const int32_t> prompt, int samples) {
  ids_.assign(samples, {prompt.begin(), prompt.end()});
  if (batch_.samples != samples) {
    batch_.samples = 0;  // If an allocation below throws, the next call allocates again.
    cache_memory_.clear();
    const auto keep = [&](int64_t cols) {
      if (cols == 0) return Matrix();
      const OwnedMatrix owned = network_.backend.NewMatrix(samples, cols);
      cache_memory_.push_back(owned.memory);
      return owned.matrix;
    };
    for (const int node : executor_.plan().forward) {
      const ReceptiveField& field = network_.graph.node(node).spec.reach;
      executor_.GenerationStateOf(node) = {
          .state = keep(field.state_cols),
          .history = keep(ElementCount(std::array{loop_.context, field.kv_cache_cols}))};
    }
    sampled_ = network_.backend.NewMatrix(samples, 1, DType::kInt32);
    host_sampled_.resize(samples);
    batch_.samples = samples;
  }
  ClearCaches();
}

void Decoder::ClearCaches() {
  cached_ = 0;
  for (const int node : executor_.plan().forward) {
    if (const Matrix& state = executor_.GenerationStateOf(node).state)
      network_.backend.Run(op::Fill{0, state});
  }
}

Matrix Decoder::Predict(const Executor::Observer& observer) {
  if (loop_.context > 0 && std::ssize(ids_[0]) > loop_.context) {
    // Position embeddings are absolute, so the KV cache cannot slide and has to be rebuilt. Keeping
    // only half of the context makes that rare.
    const int64_t kept = cached_ == 0 ? loop_.context : std::max<int64_t>(1, loop_.context / 2);
    for (std::vector<int32_t>& ids : ids_) ids.erase(ids.begin(), ids.end() - kept);
    ClearCaches();
  }
  Matrix probabilities;
  while (cached_ < std::ssize(ids_[0]))
    probabilities = RunTokens(std::min(kPrefillChunk, std::ssize(ids_[0]) - cached_), observer);
  return probabilities;
}

Matrix Decoder::RunTokens(int64_t count, const Executor::Observer& observer) {
  Column& column = batch_.columns[feed_.column];
  column.Clear(/*sequence=*/true);
  for (const std::vector<int32_t>& ids : ids_) {
    column.ids.insert(column.ids.end(), ids.begin() + cached_, ids.begin() + cached_ + count);
    column.EndSequence(count);
  }
  executor_.Feed(batch_, calls_++);
  for (const int node : executor_.plan().forward) executor_.GenerationStateOf(node).past = cached_;
  executor_.Forward(observer);
  cached_ += count;
  const Matrix all = executor_.Value(from_.inputs[0]).value;
  return all.InRowsOf(count * all.cols()).Columns((count - 1) * all.cols(), all.cols());
}

void Decoder::Append(std::span<const int32_t> ids) {
  for (size_t sample = 0; sample < ids_.size(); ++sample) ids_[sample].push_back(ids[sample]);
}

std::span<const int32_t> Decoder::Next(const SamplingOptions& options,
                                       const Executor::Observer& observer) {
  Backend& backend = network_.backend;
  const Matrix probabilities = Predict(observer);
  if (special_ids_ > 0) backend.Run(op::Fill{0, probabilities.Columns(0, special_ids_)});
  backend.SetPlace(from_.place);
  try {
    backend.Run(
        op::SampleIds{{random_key_, executor_.step()}, options, probabilities, sampled_.matrix});
    backend.Download(sampled_.matrix, std::as_writable_bytes(std::span(host_sampled_)));
  } catch (const PlacedError&) {
    throw;
  } catch (const Error& error) {
    Fail("{}: {}", from_.place, error.what());
  }
  for (int32_t& id : host_sampled_) id += feed_.type().ids->first;
  Append(host_sampled_);
  if (observer) observer(loop_.from);
  return host_sampled_;
}

}  // namespace paddle_lite
