#include "paddle_lite/tasks/tag/tagger.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace paddle_lite {
namespace {

// Taggers learn from sentences, and get worse at positions far beyond those.
constexpr int64_t kMaxWindowWords = 128;

}  // namespace

bool Tagger::CanTag(const Graph& graph, const TagsEncoder& tags, const Plan& plan) {
  return tags.source() != nullptr && std::ranges::all_of(graph.inputs(), [&](int input) {
           return !plan.nodes[input].needed ||
                  std::ranges::equal(graph.node(input).encoder->columns(), tags.source()->columns(),
                                     &ColumnRef::IsSameAs);
         });
}

Tagger::Tagger(const Graph& graph, const TagsEncoder& tags, BatchRunner& runner)
    : tags_(tags),
      scheme_(tags.Scheme()),
      tag_count_(scheme_.size()),
      runner_(runner),
      builder_(graph, runner.plan()),
      load_(runner.NewLoad()) {}

std::vector<TaggedSentence> Tagger::Tag(std::span<const std::string> fields) {
  results_.clear();
  pending_.clear();
  builder_.Clear(batch_);
  load_.Clear();
  for (const std::string& field : fields) {
    results_.push_back({tags_.CutWords(field)});
    AddWindows(std::ssize(results_) - 1);
  }
  RunWindows();
  for (TaggedSentence& tagged : results_) Decode(tagged);
  return std::move(results_);
}

void Tagger::AddWindows(int64_t sample) {
  const Sentence& sentence = results_[sample].sentence;
  // A word without a token keeps these logits, which say that it is outside every span.
  results_[sample].logits.resize(sentence.size() * tag_count_);
  for (int64_t word = 0; word < sentence.size(); ++word)
    results_[sample].logits[word * tag_count_ + scheme_.outside()] = 1;
  for (int64_t first = 0, done = 0; done < sentence.size();) {
    int64_t end = std::min(first + kMaxWindowWords, sentence.size());
    const std::string field = sentence.ToField(first, end);
    const WordAlignment alignment =
        tags_.word_reader().AlignWords(tags_.word_reader().ReadWords(field));
    const int64_t aligned = std::ssize(alignment.steps);
    const auto step_of = [&](int64_t word) {
      return word - first < aligned ? alignment.steps[word - first] : WordAlignment::kNoStep;
    };
    while (alignment.was_truncated && end > first + 1 && step_of(end - 1) == WordAlignment::kNoStep)
      --end;
    if (end <= done) {  // Long words before it leave no room for the next one.
      first = done;
      continue;
    }
    const int64_t margin = (end - first) / 8;
    const int64_t kept_end = end == sentence.size() ? end : std::max(end - margin, done + 1);
    for (; done < kept_end; ++done) {
      if (step_of(done) != WordAlignment::kNoStep)
        pending_.push_back({sample, done, batch_.samples, step_of(done)});
    }
    first = std::max(first, done - margin);
    for (const Node* input : builder_.layers())
      builder_.Add(*input, {std::span(&field, 1)}, batch_.samples, batch_);
    ++batch_.samples;
    load_.Add(alignment.length);
    if (load_.is_full()) RunWindows();
  }
}

void Tagger::RunWindows() {
  if (batch_.samples == 0) return;
  const Column& logits = runner_.Run(batch_, 0)[0];
  for (const auto& [sample, word, window, step] : pending_) {
    Require(step < logits.offsets[window + 1] - logits.offsets[window],
            "expected logits for each step of the layer whose words are tagged");
    std::copy_n(logits.floats.begin() + (int64_t{logits.offsets[window]} + step) * tag_count_,
                tag_count_, results_[sample].logits.begin() + word * tag_count_);
  }
  pending_.clear();
  builder_.Clear(batch_);
  load_.Clear();
}

void Tagger::Decode(TaggedSentence& tagged) const {
  tagged.tags = scheme_.Decode(tagged.logits);
  tagged.spans = scheme_.SpansOf(tagged.tags);
  tagged.probabilities.resize(tagged.tags.size());
  for (size_t word = 0; word < tagged.tags.size(); ++word) {
    const auto logits = std::span(tagged.logits).subspan(word * tag_count_, tag_count_);
    double total = 0;
    for (const double logit : logits) total += std::exp(logit - logits[tagged.tags[word]]);
    tagged.probabilities[word] = static_cast<float>(1 / total);
  }
}

}  // namespace paddle_lite
