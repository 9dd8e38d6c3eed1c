#include "paddle_lite/tasks/classify/class_metrics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "paddle_lite/inference/top_positions.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/classify/score_counts.h"

namespace paddle_lite {
namespace {

// Metrics whose records have a sample's predicted class, and then its own class or labels.
class PredictedClassMetrics : public TargetMetrics {
 public:
  using TargetMetrics::TargetMetrics;

 protected:
  // How often the predicted class is right, beside how often the commonest one is. Where one of two
  // classes is rare, that says little, so the score is the rare class's F1.
  Judgement JudgeClasses(const std::string& metric, bool has_two_classes) const {
    constexpr double kMostShareOfRare = 0.1;
    std::map<double, double> counts;
    for (const Record& record : records()) {
      for (const double id : std::span(record).subspan(1)) ++counts[id];
    }
    const auto commonest =
        std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
    const double guess = counts.empty() ? 0 : commonest->first;
    if (has_two_classes && counts.size() == 2 &&
        counts.at(1 - guess) <= kMostShareOfRare * static_cast<double>(records().size()))
      return JudgeRareClass(1 - guess);
    Judgement judgement =
        NewJudgement(metric, SampleScores::Form::kShare, "always " + NameOf(guess));
    for (const Record& record : records()) {
      const auto own = std::span(record).subspan(1);
      judgement.model.Add(static_cast<double>(std::ranges::count(own, record[0])));
      judgement.trivial.Add(static_cast<double>(std::ranges::count(own, guess)));
    }
    return judgement;
  }

 private:
  std::string NameOf(double index) const {
    const auto id = static_cast<int32_t>(index) + target().type().ids.value_or(IdRange()).first;
    const bool has_names = target().is_data() && target().encoder->has_names() &&
                           (target().type().ids || target().type().width() > 1);
    return JsonString(has_names ? target().encoder->NameOf(id) : std::to_string(id));
  }

  Judgement JudgeRareClass(double rare) const {
    Judgement judgement = NewJudgement("rare_class_f1", SampleScores::Form::kShare,
                                       "flagging every row as " + NameOf(rare));
    for (const Record& record : records()) {
      const double is_found = record[0] == rare ? 1 : 0;
      const double is_rare = record.size() > 1 && record[1] == rare ? 1 : 0;
      judgement.model.Add(2 * is_found * is_rare, is_found + is_rare);
      judgement.trivial.Add(2 * is_rare, 1 + is_rare);
    }
    return judgement;
  }
};

class ClassMetrics : public PredictedClassMetrics {
 public:
  ClassMetrics(const Network& network, int loss)
      : PredictedClassMetrics(network, loss),
        range_(*target().type().ids),
        cutoffs_(MetricCutoffs(network.graph, {5}, range_.count / 2)),
        hits_(cutoffs_.size()),
        classes_(range_.count),
        threshold_(DecisionThresholdOf(network.graph, target())) {}

  void SumOverRanks(const Ranks& ranks) override {
    std::vector<double*> sums = {&total_nll_, &rows_};
    for (ClassCounts& counts : classes_)
      sums.insert(sums.end(), {&counts.labelled, &counts.predicted, &counts.right});
    ranks.SumEach(sums);
    ranks.Sum(hits_);
    scores_.SumOverRanks(ranks);
  }

  MetricValues Results() override {
    double right = 0;
    double f1_sum = 0;
    double f1_count = 0;
    for (const ClassCounts& counts : classes_) {
      right += counts.right;
      if (counts.labelled + counts.predicted == 0) continue;
      f1_sum += 2 * counts.right / (counts.labelled + counts.predicted);
      ++f1_count;
    }
    MetricValues results = {{"accuracy", right / rows_}};
    for (size_t i = 0; i < cutoffs_.size(); ++i)
      results.emplace_back(fmt::format("accuracy@{}", cutoffs_[i]), hits_[i] / rows_);
    results.emplace_back("macro_f1", f1_sum / f1_count);
    if (range_.count == 2) {
      results.emplace_back("auc", scores_.Auc());
      results.emplace_back("average_precision", scores_.AveragePrecision());
    }
    if (target().type().sequence) results.emplace_back("perplexity", std::exp(total_nll_ / rows_));
    return results;
  }

  // For sequences, a record has a text's negative log-likelihood and its length instead.
  std::optional<Judgement> Judge() const override {
    return target().type().sequence ? JudgePerplexity(range_.count)
                                    : JudgeClasses("accuracy", range_.count == 2);
  }

 private:
  struct ClassCounts {
    double labelled = 0;
    double predicted = 0;
    double right = 0;
  };

  void AddValues(std::span<const float> outputs, const Column& targets) override {
    const auto add_rows = [&](int64_t first, int64_t end) {
      for (int64_t row = first; row < end; ++row)
        AddRow(outputs.subspan(row * range_.count, range_.count), targets.ids[row]);
    };
    if (!target().type().sequence) return add_rows(0, std::ssize(targets.ids));
    const int64_t width = target().type().width();
    for (size_t sample = 0; sample + 1 < targets.offsets.size(); ++sample) {
      const std::pair before = {total_nll_, rows_};
      add_rows(targets.offsets[sample] * width, targets.offsets[sample + 1] * width);
      if (Record* record = NextRecord())
        *record = {total_nll_ - before.first, rows_ - before.second};
    }
  }

  void AddRow(std::span<const float> logits, int32_t id) {
    if (id == kIgnoredId && target().type().may_be_ignored) return;
    const int64_t predicted = ChooseClass(logits, threshold_);
    ++rows_;
    ++classes_[predicted].predicted;
    Record* record = target().type().sequence ? nullptr : NextRecord();
    if (record != nullptr) *record = {static_cast<double>(predicted)};
    if (!range_.Contains(id)) return;  // A class that training did not see is always a miss.
    const int64_t label = id - range_.first;
    const bool can_hit = !target().is_data() || target().encoder->IsItem(id);
    if (record != nullptr && can_hit) record->push_back(static_cast<double>(label));
    int64_t rank = can_hit ? RankAmong(logits, label) : INT64_MAX;
    if (threshold_ && rank != INT64_MAX) rank = predicted == label ? 0 : 1;
    ++classes_[label].labelled;
    if (target().type().sequence) total_nll_ += LogSumExp(logits) - logits[label];
    classes_[label].right += rank == 0 ? 1 : 0;
    for (size_t i = 0; i < cutoffs_.size(); ++i) hits_[i] += rank < cutoffs_[i] ? 1 : 0;
    if (range_.count == 2) scores_.Add(logits[1] - logits[0], label == 1 ? 1 : 0);
  }

  IdRange range_;
  std::vector<int> cutoffs_;
  std::vector<double> hits_;
  std::vector<ClassCounts> classes_;
  std::optional<double> threshold_;
  // The summed negative log-likelihood. Unlike the loss, it has no class weights or label
  // smoothing.
  double total_nll_ = 0;
  double rows_ = 0;
  ScoreCounts scores_;
};

// Binary classification gets accuracy, AUC and average precision. Multi-label classification gets
// precision@k.
class BinaryMetrics : public PredictedClassMetrics {
 public:
  BinaryMetrics(const Network& network, int loss)
      : PredictedClassMetrics(network, loss),
        width_(target().type().width()),
        cutoffs_(MetricCutoffs(network.graph, {1, 5}, width_)),
        hits_(cutoffs_.size()) {}

  void SumOverRanks(const Ranks& ranks) override {
    ranks.SumEach({&right_, &rows_});
    ranks.Sum(hits_);
    scores_.SumOverRanks(ranks);
  }

  MetricValues Results() override {
    if (width_ == 1)
      return {{"accuracy", right_ / rows_},
              {"auc", scores_.Auc()},
              {"average_precision", scores_.AveragePrecision()}};
    MetricValues results;
    for (size_t i = 0; i < cutoffs_.size(); ++i) {
      results.emplace_back(fmt::format("precision@{}", cutoffs_[i]),
                           hits_[i] / cutoffs_[i] / rows_);
    }
    return results;
  }

  std::optional<Judgement> Judge() const override {
    return JudgeClasses(width_ == 1 ? "accuracy" : "precision@1", width_ == 1);
  }

 private:
  void AddValues(std::span<const float> outputs, const Column& targets) override {
    std::vector<int32_t> top;
    for (size_t at = 0; at < outputs.size(); at += width_, ++rows_) {
      const auto is_set = [&](int64_t label) { return targets.floats[at + label] > 0.5F; };
      Record* record = NextRecord();
      if (width_ == 1) {
        if (record != nullptr) *record = {outputs[at] > 0 ? 1.0 : 0.0, is_set(0) ? 1.0 : 0.0};
        right_ += (is_set(0) ? outputs[at] > 0 : outputs[at] <= 0) ? 1 : 0;
        scores_.Add(outputs[at], is_set(0) ? 1 : 0);
        continue;
      }
      FindTopPositions(outputs.subspan(at, width_), cutoffs_.back(), top);
      if (record != nullptr) *record = {static_cast<double>(top[0])};
      for (int64_t label = 0; record != nullptr && label < width_; ++label) {
        if (is_set(label)) record->push_back(static_cast<double>(label));
      }
      for (size_t i = 0; i < cutoffs_.size(); ++i) {
        hits_[i] += std::count_if(top.begin(), top.begin() + std::min<int64_t>(cutoffs_[i], width_),
                                  is_set);
      }
    }
  }

  int64_t width_;
  std::vector<int> cutoffs_;
  std::vector<double> hits_;
  double right_ = 0;
  double rows_ = 0;
  ScoreCounts scores_;
};

}  // namespace

std::unique_ptr<Metrics> MakeClassMetrics(const Network& network, int loss) {
  if (network.graph.node(loss).spec.loss == LossKind::kBinary)
    return std::make_unique<BinaryMetrics>(network, loss);
  return std::make_unique<ClassMetrics>(network, loss);
}

}  // namespace paddle_lite
