#include <algorithm>
#include <cmath>
#include <optional>
#include "paddle_lite/inference/top_positions.h"
#include "paddle_lite/tasks/classify/class_scores.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/classify/score_counts.h"

namespace paddle_lite {
namespace {

class ClassMetrics : public TargetMetrics {
 public:
  ClassMetrics(const Network& network, int loss)
      : TargetMetrics(network, loss),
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

 private:
  struct ClassCounts {
    double labelled = 0;
    double predicted = 0;
    double right = 0;
  };

  void AddValues(std::span<const float> outputs, const Column& targets) override {
    for (const int32_t id : targets.ids) {
      const std::span<const float> logits = outputs.first(range_.count);
      outputs = outputs.subspan(range_.count);
      if (id == kIgnoredId && target().type().may_be_ignored) continue;
      const int64_t predicted = ChooseClass(logits, threshold_);
      if (!range_.Contains(id)) {  // A class that training did not see is always a miss.
        ++rows_;
        ++classes_[predicted].predicted;
        continue;
      }
      const int64_t label = id - range_.first;
      const bool can_hit = !target().is_data() || target().encoder->IsItem(id);
      int64_t rank = can_hit ? RankAmong(logits, label) : INT64_MAX;
      if (threshold_ && rank != INT64_MAX) rank = predicted == label ? 0 : 1;
      ++rows_;
      ++classes_[label].labelled;
      ++classes_[predicted].predicted;
      if (target().type().sequence) {
        const float largest = logits[predicted];
        double total = 0;
        for (const float logit : logits) total += std::exp(logit - largest);
        total_nll_ += std::log(total) + largest - logits[label];
      }
      classes_[label].right += rank == 0 ? 1 : 0;
      for (size_t i = 0; i < cutoffs_.size(); ++i) hits_[i] += rank < cutoffs_[i] ? 1 : 0;
      if (range_.count == 2) scores_.Add(logits[1] - logits[0], label == 1 ? 1 : 0);
    }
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
class BinaryMetrics : public TargetMetrics {
 public:
  BinaryMetrics(const Network& network, int loss)
      : TargetMetrics(network, loss),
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

 private:
  void AddValues(std::span<const float> outputs, const Column& targets) override {
    for (size_t at = 0; at < outputs.size(); at += width_, ++rows_) {
      const auto is_set = [&](int64_t label) { return targets.floats[at + label] > 0.5F; };
      if (width_ == 1) {
        right_ += (is_set(0) ? outputs[at] > 0 : outputs[at] <= 0) ? 1 : 0;
        scores_.Add(outputs[at], is_set(0) ? 1 : 0);
        continue;
      }
      const std::vector<int32_t> top = TopPositions(outputs.subspan(at, width_), cutoffs_.back());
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
