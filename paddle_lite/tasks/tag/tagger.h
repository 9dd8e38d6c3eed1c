#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/encoders/tags_encoder.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/tasks/answers/output_field.h"

namespace paddle_lite {

struct TaggedSentence {
  // The mean probability of the span's tags.
  float ProbabilityOf(const TagSpan& span) const;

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
  // Null unless the only output is the logits for a `tags { of }` layer, computed from just its
  // words. `runner` has that output as its target.
  static std::unique_ptr<Tagger> Make(const Graph& graph, const std::vector<OutputField>& outputs,
                                      BatchRunner& runner);

  Tagger(const Graph& graph, const TagsEncoder& tags, BatchRunner& runner);

  const Encoder& words() const { return words_; }
  // `fields` are those of the words' column. The result is valid until the next call.
  std::span<const TaggedSentence> Tag(std::span<const std::string> fields);
  // Of one sentence of the last result: "words", "tags" and, for tags of spans, "entities".
  std::string JsonMembers(int64_t sample) const;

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
  const Encoder& words_;
  TagScheme scheme_;
  int64_t tag_count_;
  BatchRunner& runner_;
  std::vector<const Node*> inputs_;
  Batch batch_;
  std::vector<Pending> pending_;
  std::vector<TaggedSentence> results_;
};

}  // namespace paddle_lite
