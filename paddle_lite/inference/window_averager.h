// Embedding a text that is longer than the model reads at once.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/types/batch_load.h"

namespace paddle_lite {

class BatchRunner;

// A vector that is computed from one `subwords` layer alone, and is no classifier's, reranker's or
// regressor's answer.
struct TextEmbedding {
  size_t output = 0;        // Its index among the targets.
  int averaged = kNoNode;   // The node whose vectors are averaged: the target, or else its input.
  bool is_unit = false;     // Whether the target is normalised.
  int text = kNoNode;       // The data layer of the ids.
  std::vector<int> inputs;  // That layer, and those of its token types.
};

struct TextOutputs {
  std::vector<TextEmbedding> embeddings;
  // The columns with a max_length that any other target reads. Those answer for a cut text.
  std::vector<int> cut_columns;
};

// Finds which of a prediction's outputs are embeddings of a text.
TextOutputs FindTextOutputs(const Graph& graph, std::span<const int> targets);

// Gives one embedding of a long text: the mean of its windows' vectors, each weighted by its number
// of the text's tokens. It runs a few windows at a time, so its memory does not grow with the text.
class WindowAverager {
 public:
  // `number` is the embedding's place in LongText::sums.
  WindowAverager(const Network& network, int threads, TextEmbedding embedding, size_t number);
  WindowAverager(WindowAverager&&) noexcept;
  ~WindowAverager();

  const TextEmbedding& embedding() const { return embedding_; }

  // Adds the windows of the text's next `tokens` unread ids to its sum.
  void ReadAhead(const Batch& batch, int64_t tokens, LongText& text);
  // Writes the embedding of each of the batch's long texts to its row of `output`. `first_windows`
  // has the averaged node's vectors for the batch, and may be `output` itself.
  void Finish(const Batch& batch, const Column& first_windows, Column& output);

 private:
  struct Window {
    std::span<float> sum;
    float weight = 0;
  };

  bool Reads(const LongText& text) const;
  void AddWindows(const Batch& batch, const LongText& text, int64_t tokens, std::span<float> sum);
  void RunWindows();

  Network network_;
  int threads_;
  TextEmbedding embedding_;
  size_t number_;
  int64_t width_;
  std::unique_ptr<BatchRunner> runner_;  // It is made for the first long text.
  Batch batch_;
  BatchLoad load_;
  std::vector<Window> pending_;  // One for each sample of `batch_`.
};

// The number of tokens in the first window of a batch's long text.
inline int64_t WindowLength(const Batch& batch, const LongText& text) {
  const std::vector<int32_t>& offsets = batch.columns[text.column].offsets;
  return offsets[text.sample + 1] - offsets[text.sample];
}

}  // namespace paddle_lite
