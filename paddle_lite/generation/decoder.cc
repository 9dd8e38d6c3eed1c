#include "paddle_lite/generation/decoder.h"

#include <algorithm>

namespace paddle_lite {
namespace {

const GenerationLoop& LoopOf(const Graph& graph) {
  if (!graph.generation()) {
    graph.config().FailAt("model",
                          "the model does not generate; it needs a block such as `generation { "
                          "from: \"next\" feed: \"tokens\" }`");
  }
  return *graph.generation();
}

int FindLogits(const Graph& graph, const GenerationLoop& loop) {
  const int weights = graph.node(loop.from).inputs[0];
  const Node& node = graph.node(weights);
  return node.traits.gives_probabilities_for == LossKind::kClasses ? node.inputs[0] : weights;
}

// The earliest node of floats through which everything passes on its way to `target`, and after
// which no layer looks at other steps.
int FindCut(const Graph& graph, int target) {
  const Plan plan(graph, {{target}});
  int cut = target;
  int earliest_read = target;  // By the nodes after `index`.
  for (int index = target; index >= 0; --index) {
    if (!plan.nodes[index].needed) continue;
    const Node& node = graph.node(index);
    if (earliest_read == index && !node.type().ids) cut = index;
    if (node.spec.has_receptive_field) break;
    for (const int input : node.inputs) earliest_read = std::min(earliest_read, input);
  }
  return cut;
}

}  // namespace

Decoder::Decoder(const Network& network)
    : network_(network),
      loop_(LoopOf(network.graph)),
      target_(FindLogits(network.graph, loop_)),
      cut_(FindCut(network.graph, target_)),
      body_(network, {{cut_}}),
      head_(network, {.targets = {target_}, .supplied = {cut_}}),
      caches_(network, body_, loop_.context),
      step_(network.backend.NewReplayable()),
      body_batch_{.columns = std::vector<Column>(network.graph.inputs().size())},
      head_batch_(body_batch_) {}

Matrix Decoder::Run(std::span<const SequenceChunk> chunks, const Executor::Observer& observer) {
  const int feed_column = network_.graph.node(loop_.feed).column;
  Column& tokens = body_batch_.columns[feed_column];
  Column& last_tokens = head_batch_.columns[feed_column];
  tokens.Clear(/*sequence=*/true);
  last_tokens.Clear(/*sequence=*/true);
  for (const SequenceChunk& chunk : chunks) {
    tokens.ids.insert(tokens.ids.end(), chunk.ids.begin(), chunk.ids.end());
    tokens.ids.insert(tokens.ids.end(), chunk.guesses.begin(), chunk.guesses.end());
    tokens.EndSequence(chunk.size());
    for (size_t i = 0; chunk.wants_logits && i <= chunk.guesses.size(); ++i)
      last_tokens.EndSequence(1);
  }
  body_batch_.samples = std::ssize(chunks);
  head_batch_.samples = std::ssize(last_tokens.offsets) - 1;
  const bool body_has_moved = body_.Feed(body_batch_, calls_);
  const bool caches_have_moved = caches_.BeforeForward(chunks);
  const bool head_has_moved = head_batch_.samples > 0 && head_.Feed(head_batch_, calls_++);
  const bool replays = caches_.can_be_replayed() && !observer &&
                       head_batch_.samples == std::ssize(tokens.ids) &&
                       chunks.size() == tokens.ids.size();
  if (body_has_moved || caches_have_moved || head_has_moved) step_->Forget();
  const auto run = [&] {
    body_.Forward(observer);
    if (head_batch_.samples > 0) RunHead(chunks, observer);
  };
  replays ? step_->Run(std::cref(run)) : run();
  caches_.AfterForward();
  if (head_batch_.samples == 0) return {};

  Backend& backend = network_.backend;
  const Matrix logits = head_.Value(target_).value;
  if (backend.device() == Device::kCpu) return logits;
  downloaded_.resize(logits.size());
  backend.Download(logits, std::as_writable_bytes(std::span(downloaded_)));
  return {downloaded_.data(), logits.rows(), logits.cols(), DType::kFloat32, Device::kCpu};
}

void Decoder::Recover(std::span<const SequenceChunk> chunks) {
  step_->Forget();
  for (const SequenceChunk& chunk : chunks) caches_.RollBack(*chunk.cache);
}

void Decoder::RunHead(std::span<const SequenceChunk> chunks, const Executor::Observer& observer) {
  Backend& backend = network_.backend;
  const Argument all = body_.Value(cut_);
  const Matrix last_rows = head_.Value(cut_).value;
  if (all.value.rows() == last_rows.rows()) {
    backend.Run(op::Copy{all.value, last_rows});
  } else {
    for (int64_t i = 0, row = 0; i < std::ssize(chunks); ++i) {
      if (!chunks[i].wants_logits) continue;
      const int64_t count = 1 + std::ssize(chunks[i].guesses);
      backend.Run(op::Copy{all.value.Rows(all.host_offsets[i + 1] - count, count),
                           last_rows.Rows(row, count)});
      row += count;
    }
  }
  head_.Forward(observer);
}

}  // namespace paddle_lite
