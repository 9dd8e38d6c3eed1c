#include "paddle_lite/tasks/tag/tagged_output.h"

namespace paddle_lite {

void TaggedOutput::Assign(std::span<const TaggedSentence> sentences,
                          std::span<const std::string> names, Output& output) {
  sentences_.assign(sentences.begin(), sentences.end());
  logits_.Clear(/*sequence=*/true);
  labels_.clear();
  words_.clear();
  entities_.clear();
  for (TaggedSentence& tagged : sentences_) {
    // The tagger has the types' names, and the output may outlive it.
    for (TagSpan& span : tagged.spans) span.type = *span_types_.emplace(span.type).first;
    const auto to_entity = [&tagged](const TagSpan& span) {
      const Sentence& sentence = tagged.sentence;
      return Entity{sentence.Text(span.first, span.end), span.type,
                    sentence.words[span.first].begin, sentence.words[span.end - 1].end,
                    tagged.ProbabilityOf(span)};
    };
    logits_.floats.insert(logits_.floats.end(), tagged.logits.begin(), tagged.logits.end());
    logits_.EndSequence(tagged.sentence.size());
    for (int64_t i = 0; i < tagged.sentence.size(); ++i) {
      labels_.push_back({names[tagged.tags[i]], tagged.tags[i], tagged.probabilities[i]});
      words_.push_back(to_entity({names[tagged.tags[i]], i, i + 1}));
    }
    std::ranges::transform(tagged.spans, std::back_inserter(entities_.emplace_back()), to_entity);
  }
  output.samples = std::ssize(sentences);
  output.floats = logits_.floats;
  output.offsets = logits_.offsets;
  output.labels = labels_;
  output.words = words_;
  output.entities = entities_;
}

}  // namespace paddle_lite
