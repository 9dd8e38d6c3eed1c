// A tagger's accuracy by word and, for tags of spans, seqeval's precision, recall and F1.

#include <algorithm>

#include "paddle_lite/data/encoders/tags_encoder.h"
#include "paddle_lite/training/metrics.h"

namespace paddle_lite {
namespace {

class TagMetrics : public Metrics {
 public:
  TagMetrics(const Network& network, int loss)
      : backend_(network.backend),
        loss_(loss),
        target_(network.graph.node(network.graph.node(loss).target())),
        scheme_(dynamic_cast<const TagsEncoder&>(*target_.encoder).Scheme()) {}

  void Add(const Executor& executor, const Batch& batch) override {
    const std::vector<float> all_logits = backend_.Download(executor.Scores(loss_));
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
      AddSentence(wanted, scheme_.Decode(logits));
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
  void AddSentence(const std::vector<int32_t>& wanted, const std::vector<int32_t>& found) {
    for (size_t i = 0; i < wanted.size(); ++i, ++words_)
      right_words_ += wanted[i] == found[i] ? 1 : 0;
    const std::vector<TagSpan> wanted_spans = scheme_.SpansOf(wanted);
    wanted_spans_ += static_cast<double>(wanted_spans.size());
    for (const TagSpan& span : scheme_.SpansOf(found)) {
      const auto same_start =
          std::ranges::lower_bound(wanted_spans, span.first, {}, &TagSpan::first);
      right_spans_ += same_start != wanted_spans.end() && *same_start == span ? 1 : 0;
      ++found_spans_;
    }
  }

  Backend& backend_;
  int loss_;
  const Node& target_;
  TagScheme scheme_;
  double words_ = 0;
  double right_words_ = 0;
  double wanted_spans_ = 0;
  double found_spans_ = 0;
  double right_spans_ = 0;
};

}  // namespace

std::unique_ptr<Metrics> MakeTagMetrics(const Network& network, int loss) {
  return std::make_unique<TagMetrics>(network, loss);
}

}  // namespace paddle_lite
