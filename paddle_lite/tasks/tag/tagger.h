#pragma once

#include <span>
#include <string>
#include <vector>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/data/encoders/tags_encoder.h"
#include "paddle_lite/inference/batch_runner.h"

namespace paddle_lite {

struct TaggedSentence {
  Sentence sentence;
  std::vector<float> logits = {};  // A row for each word.
  std::vector<int32_t> tags = {};
  std::vector<float> probabilities = {};  // Of those tags.
  std::vector<TagSpan> spans = {};
};

// Tags the words of texts of any length. A long text is run in overlapping windows, and each word
// takes its logits from a window in which it has context on both sides.
class Tagger {
 public:
  // Whether the plan computes its logits from nothing but the words of a `tags { of }` layer.
  static bool CanTag(const Graph& graph, const TagsEncoder& tags, const Plan& plan);

  // The runner's target is those logits.
  Tagger(const Graph& graph, const TagsEncoder& tags, BatchRunner& runner);

  const TagScheme& scheme() const { return scheme_; }
  // `fields` are those of the words' column.
  std::vector<TaggedSentence> Tag(std::span<const std::string> fields);

 private:
  // Where a word's logits lie in the batch's output.
  struct Pending {
    int64_t sample;
    int64_t word;
    int64_t window;
    int32_t step;
  };

  void AddWindows(int64_t sample);
  void RunWindows();
  void Decode(TaggedSentence& tagged) const;

  const TagsEncoder& tags_;
  TagScheme scheme_;
  int64_t tag_count_;
  BatchRunner& runner_;
  BatchBuilder builder_;
  BatchLoad load_;
  Batch batch_;
  std::vector<Pending> pending_;
  std::vector<TaggedSentence> results_;
};

}  // namespace paddle_lite
