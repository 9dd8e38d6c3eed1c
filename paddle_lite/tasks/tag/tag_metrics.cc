#include "paddle_lite/tasks/tag/tag_metrics.h"

#include <algorithm>
#include <map>
#include <optional>

#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/classify/reliability.h"
#include "paddle_lite/tasks/tag/tagger.h"

namespace paddle_lite {
namespace {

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
      for (size_t word = 0; word < found.size(); ++word) {
        const auto own = std::span(logits).subspan(word * scheme_.size(), scheme_.size());
        reliability_.Add(std::exp(own[found[word]] - LogSumExp(own)), found[word] == wanted[word]);
      }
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

  // A record has a sentence's part of the score. Without spans, its tags follow.
  std::optional<Judgement> Judge() const override {
    std::vector<int64_t> counts(scheme_.size());
    for (const Record& record : records()) {
      for (const double tag : std::span(record).subspan(2)) ++counts[static_cast<size_t>(tag)];
    }
    const auto commonest = static_cast<int32_t>(std::ranges::max_element(counts) - counts.begin());
    Judgement judgement =
        NewJudgement(scheme_.has_spans() ? "span_f1" : "accuracy", SampleScores::Form::kShare,
                     scheme_.has_spans() ? "no spans at all"
                                         : "always " + JsonString(scheme_.NameOf(commonest)));
    for (const Record& record : records()) {
      judgement.model.Add(record[0], record[1]);
      judgement.trivial.Add(
          static_cast<double>(std::count(record.begin() + 2, record.end(), commonest)), record[1]);
    }
    return judgement;
  }

  void AddToReport(Report& report, std::span<const std::string> /*rivals_texts*/) const override {
    OrderedJson rows;
    for (const auto& [name, counts] : by_name_) {
      const double f1 = 2 * counts.right / (counts.wanted + counts.found);
      rows.push_back({{"name", name},
                      {"samples", static_cast<int64_t>(counts.wanted)},
                      {"precision", counts.right / counts.found},
                      {"recall", counts.right / counts.wanted},
                      {"f1", f1},
                      {"_bar", f1}});
    }
    const std::string kind = scheme_.has_spans() ? "type" : "tag";
    const std::string units = scheme_.has_spans() ? "spans" : "words";
    report.AddTable({.name = "tags",
                     .title = scheme_.has_spans() ? "Types of spans" : "Tags",
                     .explanation = fmt::format("Precision is the share of the {0} found that are "
                                                "right, and recall the share of the true {0} that "
                                                "are found.",
                                                units),
                     .columns = {{"name", kind, kind},
                                 {"samples", units, units},
                                 {"precision", "precision", "precision", 3},
                                 {"recall", "recall", "recall", 3},
                                 {"f1", "f1", "F1", 3}},
                     .rows_in_terminal = 12,
                     .worst_by = "f1"},
                    std::move(rows));
    reliability_.AddTo(report, "each word's predicted tag");
  }

 private:
  struct Counts {
    double wanted = 0;
    double found = 0;
    double right = 0;
  };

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
        tagger_.emplace(graph, tags_, *runner_);
    }
    // A model that reads more than its words cannot be run in windows, and misses the rest.
    if (!tagger_) return;
    const std::string words = sentence.ToField(0, sentence.size());
    found = tagger_->Tag({&words, 1})[0].tags;
  }

  void AddSentence(const std::vector<int32_t>& wanted, const std::vector<int32_t>& found) {
    const Counts words = AddWords(wanted, found);
    const Counts spans = AddSpans(wanted, found);
    words_ += words.wanted;
    right_words_ += words.right;
    wanted_spans_ += spans.wanted;
    found_spans_ += spans.found;
    right_spans_ += spans.right;
    Record* record = NextRecord();
    if (record == nullptr) return;
    if (scheme_.has_spans()) {
      *record = {2 * spans.right, spans.wanted + spans.found};
      return;
    }
    *record = {words.right, words.wanted};
    std::ranges::copy_if(wanted, std::back_inserter(*record), [](int32_t tag) { return tag >= 0; });
  }

  Counts AddWords(const std::vector<int32_t>& wanted, const std::vector<int32_t>& found) {
    Counts words;
    for (size_t i = 0; i < wanted.size(); ++i, ++words.wanted) {
      const double right = i < found.size() && wanted[i] == found[i] ? 1 : 0;
      words.right += right;
      if (scheme_.has_spans() || i >= found.size()) continue;
      if (wanted[i] >= 0) ++by_name_[scheme_.NameOf(wanted[i])].wanted;
      Counts& of_found = by_name_[scheme_.NameOf(found[i])];
      ++of_found.found;
      of_found.right += right;
    }
    return words;
  }

  Counts AddSpans(const std::vector<int32_t>& wanted, const std::vector<int32_t>& found) {
    if (!scheme_.has_spans()) return {};
    const std::vector<TagSpan> wanted_spans = scheme_.SpansOf(wanted);
    Counts spans{static_cast<double>(wanted_spans.size())};
    for (const TagSpan& span : wanted_spans) ++by_name_[span.type].wanted;
    for (const TagSpan& span : scheme_.SpansOf(found)) {
      const auto same_start =
          std::ranges::lower_bound(wanted_spans, span.first, {}, &TagSpan::first);
      for (Counts* counts : {&spans, &by_name_[span.type]}) {
        counts->right += same_start != wanted_spans.end() && *same_start == span ? 1 : 0;
        ++counts->found;
      }
    }
    return spans;
  }

  Network network_;
  int loss_;
  const Node& target_;
  const TagsEncoder& tags_;
  TagScheme scheme_;
  bool gets_sentences_;  // Whether a batch's kept texts, if it has any, are FieldsToEvaluate.
  // These two are made for the first long sentence.
  std::optional<BatchRunner> runner_;
  std::optional<Tagger> tagger_;
  double words_ = 0;
  double right_words_ = 0;
  double wanted_spans_ = 0;
  double found_spans_ = 0;
  double right_spans_ = 0;
  std::map<std::string_view, Counts> by_name_;  // Of each type of span, or else of each tag.
  Reliability reliability_;
};

}  // namespace

const TagsEncoder* FindTruncatedTags(const Graph& graph) {
  if (graph.losses().empty()) return nullptr;
  const Node& loss = graph.node(graph.losses()[0]);
  if (loss.spec.loss != LossKind::kClasses) return nullptr;
  const Node& target = graph.node(loss.target());
  const TagsEncoder* tags = target.is_data() ? target.encoder->traits().tags : nullptr;
  return tags != nullptr && tags->source() != nullptr && tags->source()->traits().max_length > 0
             ? tags
             : nullptr;
}

std::unique_ptr<Metrics> MakeTagMetrics(const Network& network, int loss) {
  return std::make_unique<TagMetrics>(network, loss);
}

}  // namespace paddle_lite
