// A tagger's accuracy by word and, for tags of spans, seqeval's precision, recall and F1.

#include <algorithm>
#include <optional>

#include "paddle_lite/data/encoders/tags_encoder.h"
#include "paddle_lite/tasks/tag/tag_metrics.h"
#include "paddle_lite/tasks/tag/tagger.h"

namespace paddle_lite {
namespace {

// The first loss's tags, if their words are cut off at a max_length.
const TagsEncoder* FindTruncatedTags(const Graph& graph) {
  if (graph.losses().empty()) return nullptr;
  const Node& loss = graph.node(graph.losses()[0]);
  if (loss.spec.loss != LossKind::kClasses) return nullptr;
  const auto* tags = graph.node(loss.target()).encoder->traits().tags;
  return tags != nullptr && tags->source() != nullptr && tags->source()->traits().max_length > 0
             ? tags
             : nullptr;
}

class TagMetrics : public Metrics {
 public:
  TagMetrics(const Network& network, int loss)
      : network_(network),
        loss_(loss),
        target_(network.graph.node(network.graph.node(loss).target())),
        tags_(*target_.encoder->traits().tags),
        scheme_(tags_.Scheme()),
        gets_sentences_(FindTruncatedTags(network.graph) == &tags_) {}

  void Add(const Executor& executor, const Batch& batch) override {
    const std::vector<float> all_logits = network_.backend.Download(executor.Scores(loss_));
    const Column& column = batch.columns[target_.column];
    std::vector<int32_t> wanted;
    std::vector<float> logits;
    for (int64_t sample = 0; sample < batch.samples; ++sample) {
      wanted.clear();
      logits.clear();
      for (int64_t step = column.offsets[sample]; step < column.offsets[sample + 1]; ++step) {
        if (column.ids[step] == kIgnoredId) continue;
        wanted.push_back(column.ids[step]);
        std::copy_n(all_logits.begin() + step * scheme_.size(), scheme_.size(),
                    std::back_inserter(logits));
      }
      std::vector<int32_t> found = scheme_.Decode(logits);
      if (gets_sentences_ && !batch.kept.empty()) TagIfTruncated(batch.kept[sample], wanted, found);
      AddSentence(wanted, found);
    }
  }

  void SumOverRanks(const Ranks& ranks) override {
    ranks.SumEach({&words_, &right_words_, &wanted_spans_, &found_spans_, &right_spans_});
  }

  MetricValues Results() override {
    if (!scheme_.has_spans()) return {{"accuracy", right_words_ / words_}};
    const auto share_of = [this](double spans) { return right_spans_ / std::max(spans, 1.0); };
    return {{"span_f1", 2 * share_of(found_spans_ + wanted_spans_)},
            {"span_precision", share_of(found_spans_)},
            {"span_recall", share_of(wanted_spans_)},
            {"accuracy", right_words_ / words_}};
  }

 private:
  // The batch has only the start of a long sentence, so the whole is tagged as `predict` does it.
  void TagIfTruncated(std::span<const std::string> fields, std::vector<int32_t>& wanted,
                      std::vector<int32_t>& found) {
    std::vector<int32_t> all = tags_.TestIdsOf(fields[0]);
    if (all.size() == wanted.size()) return;
    const Sentence sentence = tags_.word_reader().ReadWords(fields[1]);
    if (!tags_.word_reader().AlignWords(sentence).was_truncated) return;
    wanted = std::move(all);
    if (!runner_) {
      const Graph& graph = network_.graph;
      const int logits = graph.node(loss_).inputs[0];
      runner_.emplace(network_, Goal{{logits}}, /*threads=*/1);
      if (graph.node(logits).type().width() == scheme_.size() &&
          Tagger::CanTag(graph, tags_, runner_->plan()))
        tagger_ = std::make_unique<Tagger>(graph, tags_, *runner_);
    }
    // A model that reads more than its words cannot be run in windows, and misses the rest.
    if (!tagger_) return;
    const std::string words = sentence.ToField(0, sentence.size());
    found = tagger_->Tag({&words, 1})[0].tags;
  }

  void AddSentence(const std::vector<int32_t>& wanted, const std::vector<int32_t>& found) {
    for (size_t i = 0; i < wanted.size(); ++i, ++words_)
      right_words_ += i < found.size() && wanted[i] == found[i] ? 1 : 0;
    const std::vector<TagSpan> wanted_spans = scheme_.SpansOf(wanted);
    wanted_spans_ += static_cast<double>(wanted_spans.size());
    for (const TagSpan& span : scheme_.SpansOf(found)) {
      const auto same_start =
          std::ranges::lower_bound(wanted_spans, span.first, {}, &TagSpan::first);
      right_spans_ += same_start != wanted_spans.end() && *same_start == span ? 1 : 0;
      ++found_spans_;
    }
  }

  Network network_;
  int loss_;
  const Node& target_;
  const TagsEncoder& tags_;
  TagScheme scheme_;
  bool gets_sentences_;  // Whether a batch's kept texts, if it has any, are SentencesToScore.
  // These two are made for the first long sentence.
  std::optional<BatchRunner> runner_;
  std::unique_ptr<Tagger> tagger_;
  double words_ = 0;
  double right_words_ = 0;
  double wanted_spans_ = 0;
  double found_spans_ = 0;
  double right_spans_ = 0;
};

}  // namespace

KeptFields SentencesToScore(const Graph& graph) {
  const TagsEncoder* tags = FindTruncatedTags(graph);
  return tags == nullptr ? KeptFields() : KeptFields{tags->columns()};
}

std::unique_ptr<Metrics> MakeTagMetrics(const Network& network, int loss) {
  return std::make_unique<TagMetrics>(network, loss);
}

}  // namespace paddle_lite
