#include "paddle_lite/inference/batch_runner.h"

#include <algorithm>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {
namespace {

// A thread's share of a part has about this many floats in its widest matrix. It has enough tokens
// in any case to repay reading the weights.
constexpr int64_t kPartFloatsOfThread = 256 << 10;
constexpr int64_t kLeastPartTokensOfThread = 128;
// A GPU needs batches as large as this many threads do.
constexpr int kThreadsOfGpu = 8;

// The length of a sample's longest sequence.
int64_t TokensOf(const Batch& batch, int64_t sample) {
  int64_t tokens = 0;
  for (const Column& column : batch.columns) {
    if (std::ssize(column.offsets) > sample + 1)
      tokens = std::max<int64_t>(tokens, column.offsets[sample + 1] - column.offsets[sample]);
  }
  return tokens;
}

Goal WithAveragedNodes(Goal goal, const TextOutputs& outputs) {
  for (const TextEmbedding& embedding : outputs.embeddings) {
    if (embedding.averaged != goal.targets[embedding.output])
      goal.targets.push_back(embedding.averaged);
  }
  return goal;
}

}  // namespace

BatchRunner::BatchRunner(const Network& network, const Goal& goal, int threads)
    : graph_(network.graph),
      output_count_(goal.targets.size()),
      text_outputs_(FindTextOutputs(graph_, goal.targets)),
      targets_(WithAveragedNodes(goal, text_outputs_).targets),
      executor_(network, WithAveragedNodes(goal, text_outputs_)),
      parallelism_(network.backend.device() == Device::kCpu ? threads : kThreadsOfGpu),
      outputs_(targets_.size()) {
  for (const TextEmbedding& embedding : text_outputs_.embeddings) {
    averagers_.emplace_back(network, threads, embedding, averagers_.size());
    const Encoder* encoder = graph_.node(embedding.text).encoder;
    if (encoder->traits().has_windows) windowed_.push_back(encoder);
  }
  // A loss may compare the samples of its batch, and a random draw depends on its row.
  const bool needs_whole_batches = std::ranges::any_of(plan().forward, [this](int index) {
    return graph_.node(index).is_loss() || graph_.node(index).traits.samples_ids;
  });
  if (needs_whole_batches || network.backend.device() != Device::kCpu) return;
  int64_t widest = 1;
  for (const PlannedMatrix& matrix : plan().matrices) {
    if (matrix.steps_from != kNoNode) widest = std::max(widest, matrix.buffer.cols);
  }
  most_tokens_ = threads * std::max(kLeastPartTokensOfThread, kPartFloatsOfThread / widest);
}

std::span<Column> BatchRunner::Run(const Batch& batch, int64_t step,
                                   const Executor::Observer& observer) {
  RunInParts(batch, step, observer);
  size_t next_extra = output_count_;
  for (WindowAverager& averager : averagers_) {
    const size_t output = averager.embedding().output;
    const bool is_own_node = averager.embedding().averaged == targets_[output];
    averager.Finish(batch, outputs_[is_own_node ? output : next_extra++], outputs_[output]);
  }
  return std::span(outputs_).first(output_count_);
}

bool BatchRunner::Truncates(const LongText& text) const {
  return text.rest.empty() || std::ranges::count(text_outputs_.cut_columns, text.column) > 0;
}

void BatchRunner::FindTruncated(const Batch& batch, std::vector<int64_t>& samples) const {
  samples.clear();
  for (const LongText& text : batch.long_texts) {
    if (Truncates(text)) samples.push_back(text.sample);
  }
  std::ranges::sort(samples);
  samples.erase(std::ranges::unique(samples).begin(), samples.end());
}

void BatchRunner::ReadAhead(const Batch& batch, int64_t tokens, LongText& text) {
  const int64_t room = text.RoomIn(WindowLength(batch, text));
  const int64_t count =
      std::min(std::max<int64_t>(tokens / room, 1) * room, std::ssize(text.rest) - text.read);
  for (WindowAverager& averager : averagers_) averager.ReadAhead(batch, count, text);
  text.read += count;
}

void BatchRunner::RunInParts(const Batch& batch, int64_t step, const Executor::Observer& observer) {
  int64_t total = 0;
  for (int64_t sample = 0; sample < batch.samples; ++sample) total += TokensOf(batch, sample);
  if (total <= most_tokens_) return RunPart(batch, step, /*is_first=*/true, observer);
  const int64_t share = total / DivideRoundingUp(total, most_tokens_);
  try {
    for (int64_t sample = 0; sample < batch.samples;) {
      samples_.clear();
      for (int64_t tokens = 0; sample < batch.samples && tokens < share; ++sample) {
        samples_.push_back(sample);
        tokens += TokensOf(batch, sample);
      }
      GatherSamples(graph_, batch, samples_, part_);
      RunPart(part_, step, /*is_first=*/samples_[0] == 0, observer);
    }
  } catch (const Error& error) {
    if (samples_[0] == 0) throw;
    Fail("{} (counting from sample {} of the batch)", error.what(), samples_[0]);
  }
}

void BatchRunner::RunPart(const Batch& part, int64_t step, bool is_first,
                          const Executor::Observer& observer) {
  executor_.Feed(part, step);
  if (observer) observer(Executor::kFed);
  executor_.Forward(observer);
  for (size_t i = 0; i < targets_.size(); ++i) {
    executor_.Fetch(targets_[i], is_first ? outputs_[i] : fetched_);
    if (!is_first) outputs_[i].Append(fetched_, part.samples, 0, part.samples);
  }
}

}  // namespace paddle_lite
