#pragma once

#include <span>
#include <vector>

#include "paddle_lite/inference/window_averager.h"
#include "paddle_lite/network/executor.h"
#include "paddle_lite/types/batch_load.h"

namespace paddle_lite {

// Predicts for batches of any size. It cuts a batch of sequences into parts by their tokens, so
// that the activations stay in the cache and their memory does not grow with the batch. An
// embedding of a long text is averaged over its windows.
class BatchRunner {
 public:
  BatchRunner(const Network& network, const Goal& goal, int threads);

  const Plan& plan() const { return executor_.plan(); }
  int parallelism() const { return parallelism_; }
  // An empty batch, with the limits that suit this runner's threads or its GPU.
  BatchLoad NewLoad() const { return BatchLoad(parallelism_); }
  // Returns a column for each of the goal's targets. They are valid until the next call.
  std::span<Column> Run(const Batch& batch, int64_t step, const Executor::Observer& observer = {});

  // The encoders that should keep all of a long text. With `truncate` there are none.
  std::span<const Encoder* const> WindowedEncoders(bool truncate) const {
    return std::span(windowed_).first(truncate ? 0 : windowed_.size());
  }
  // Whether a target other than an embedding reads a text that has a max_length.
  bool cuts_texts() const { return !text_outputs_.cut_columns.empty(); }
  // Whether some target does not get all of that text.
  bool Truncates(const LongText& text) const;
  // Gives the samples that have such a text, in ascending order.
  void FindTruncated(const Batch& batch, std::vector<int64_t>& samples) const;
  // Runs the next windows of the batch's text, with about `tokens` tokens, so that Run need not.
  void ReadAhead(const Batch& batch, int64_t tokens, LongText& text);

 private:
  void RunInParts(const Batch& batch, int64_t step, const Executor::Observer& observer);
  void RunPart(const Batch& part, int64_t step, bool is_first, const Executor::Observer& observer);

  const Graph& graph_;
  size_t output_count_;
  TextOutputs text_outputs_;
  std::vector<int> targets_;  // The goal's, and then the other nodes that windows are averaged at.
  Executor executor_;
  int parallelism_;
  int64_t most_tokens_ = INT64_MAX;
  std::vector<Column> outputs_;
  std::vector<int64_t> samples_;
  Batch part_;
  Column fetched_;
  std::vector<WindowAverager> averagers_;
  std::vector<const Encoder*> windowed_;
};

}  // namespace paddle_lite
