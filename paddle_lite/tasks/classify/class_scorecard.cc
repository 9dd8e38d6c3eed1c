// Precision and recall, confusions, calibration, and what declining to answer gains.

#include "paddle_lite/tasks/classify/class_scorecard.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/classify/familiarity.h"
#include "paddle_lite/tasks/classify/reliability.h"
#include "paddle_lite/tasks/classify/score_counts.h"
#include "paddle_lite/tasks/metrics.h"
#include "paddle_lite/tasks/report/charts.h"

namespace paddle_lite {
namespace {

class ClassScorecard : public Scorecard {
 public:
  ClassScorecard(const Graph& graph, const Node& target)
      : graph_(graph),
        target_(target),
        range_(target.type().ids.value_or(IdRange{0, 2})),
        threshold_(DecisionThresholdOf(graph, target)),
        classes_(range_.count),
        scores_(range_.count <= kMostCurves ? range_.count : 0) {}

  void StartBatch(const Executor& executor, const Batch& batch) override {
    if (can_reject()) novelties_ = NoveltiesOfBatch(graph_, executor, batch.samples);
  }

  double Add(std::span<float> scores, const Batch& batch, int64_t sample) override {
    const Column& column = batch.columns[target_.column];
    const int32_t id =
        target_.type().ids ? column.ids[sample] : (column.floats[sample] > 0.5F ? 1 : 0);
    // A binary loss has one logit, for class 1 against class 0.
    std::array<float, 2> both = {0, scores[0]};
    const std::span<const float> logits = target_.type().ids ? scores : std::span<float>(both);
    const auto log_probability = [&, total = LogSumExp(logits)](int64_t at) {
      return logits[at] - total;
    };

    actual_ = range_.Contains(id) ? id - range_.first : kUnknownClass;
    predicted_ = static_cast<int32_t>(ChooseClass(logits, threshold_));
    probability_ = std::exp(log_probability(predicted_));
    for (int32_t i = 0; i < std::ssize(scores_); ++i) {
      // Log-odds tell apart probabilities that are all close to 1.
      const double own = log_probability(i);
      const double odds =
          range_.count == 2 ? logits[i] - logits[1 - i] : own - std::log(-std::expm1(own));
      scores_[i].Add(static_cast<float>(odds), i == actual_ ? 1 : 0);
    }
    ++samples_;
    ++classes_[predicted_].predicted;
    if (actual_ != predicted_) ++confusions_[{actual_, predicted_}];
    const int32_t calibrated = range_.count == 2 ? 1 : predicted_;
    reliability_.Add(std::exp(log_probability(calibrated)), actual_ == calibrated);
    if (Answer* slot = answers_.NextSlot())
      *slot = {can_reject() ? novelties_[sample] : 0, 1 - probability_, actual_ == predicted_};
    if (actual_ == kUnknownClass) return 0;  // A note has named these rows already.
    ++classes_[actual_].samples;
    classes_[actual_].right += actual_ == predicted_ ? 1 : 0;
    return actual_ == predicted_ ? 0 : -log_probability(actual_);
  }

  Outcome Describe() const override {
    return {NameOf(actual_), fmt::format("{} ({:.3f})", NameOf(predicted_), probability_)};
  }

  void Finish(Report& report) override {
    SetBaseline(report);
    ListClasses(report);
    ListConfusions(report);
    TraceCurve(report);
    reliability_.AddTo(report, range_.count == 2 ? '"' + NameOf(1) + '"' : "the predicted class");
    if (range_.count == 2) report.Add("_calibrated_class", NameOf(1));
    ShowShareAnswered(report);
    ReportDecisionThreshold(threshold_, report);
  }

 private:
  static constexpr int64_t kMostAnswers = 20'000;
  static constexpr int kMostCurves = 20;

  struct Counts {
    double samples = 0;
    double predicted = 0;
    double right = 0;
  };

  struct Answer {
    double novelty = 0;  // See familiarity.h.
    double doubt = 0;    // The probability that the model gives to all other classes.
    bool is_right = false;
  };

  bool can_reject() const {
    return !graph_.familiarity().centers.empty() && !FeatureNodes(graph_).empty();
  }

  std::string NameOf(int32_t index) const {
    if (index == kUnknownClass) return "(unseen in training)";
    return target_.type().ids ? target_.encoder->NameOf(index + range_.first)
                              : std::to_string(index);
  }

  void SetBaseline(Report& report) const {
    const auto commonest = std::ranges::max_element(classes_, {}, &Counts::samples);
    MetricValues metrics = {{"accuracy", commonest->samples / samples_}};
    if (range_.count == 2) {
      metrics.emplace_back("auc", 0.5);
      metrics.emplace_back("average_precision", classes_[1].samples / samples_);
    }
    report.SetBaseline(
        "always " + JsonString(NameOf(static_cast<int32_t>(commonest - classes_.begin()))),
        metrics);
  }

  void ListClasses(Report& report) const {
    OrderedJson rows;
    for (int32_t i = 0; i < range_.count; ++i) {
      const auto [samples, predicted, right] = classes_[i];
      if (samples + predicted == 0) continue;
      const double f1 = 2 * right / (samples + predicted);
      rows.push_back({{"name", NameOf(i)},
                      {"samples", static_cast<int64_t>(samples)},
                      {"precision", right / predicted},
                      {"recall", right / samples},
                      {"f1", f1},
                      {"_bar", f1},
                      {"_id", i}});
    }
    report.AddTable({.name = "classes",
                     .title = "Classes",
                     .explanation = "Precision is the share of a class's predictions that are "
                                    "right, and recall the share of its samples that are found.",
                     .columns = {{"name", "class", "class"},
                                 {"samples", "samples", "samples"},
                                 {"precision", "precision", "precision", 3},
                                 {"recall", "recall", "recall", 3},
                                 {"f1", "f1", "F1", 3}},
                     .rows_in_terminal = 12,
                     .worst_by = "f1"},
                    std::move(rows));
  }

  void ListConfusions(Report& report) const {
    constexpr size_t kMaxListed = 20;
    std::vector<std::pair<std::pair<int32_t, int32_t>, int64_t>> sorted(confusions_.begin(),
                                                                        confusions_.end());
    std::ranges::stable_sort(sorted, {}, [](const auto& each) { return -each.second; });
    sorted.resize(std::min(sorted.size(), kMaxListed));
    OrderedJson rows;
    for (const auto& [pair, count] : sorted) {
      const double bar = static_cast<double>(count) / static_cast<double>(sorted[0].second);
      rows.push_back({{"actual", NameOf(pair.first)},
                      {"predicted", NameOf(pair.second)},
                      {"samples", count},
                      {"_bar", bar}});
    }
    report.AddTable({"confusions",
                     "Confusions",
                     "The commonest mistakes.",
                     {{"actual", "confused class", "actual"},
                      {"predicted", "taken for", "predicted"},
                      {"samples", "samples", "samples"}}},
                    std::move(rows));
  }

  // The accuracy on the answers that are left, as those with the highest `score` are declined.
  std::string DrawShareAnswered(double Answer::* score, std::string_view title) const {
    constexpr int kPoints = 50;
    std::vector<Answer> answers = answers_.items();
    std::erase_if(answers, [&](const Answer& answer) { return std::isnan(answer.*score); });
    std::ranges::stable_sort(answers, {}, score);
    const auto count = static_cast<double>(answers.size());
    DotChart chart{title, "accuracy of the answers", /*has_shares=*/true};
    double right = 0;
    for (double answered = 1; const Answer& answer : answers) {
      right += answer.is_right ? 1 : 0;
      if (answered * kPoints >= count * static_cast<double>(chart.dots.size() + 1))
        chart.dots.push_back({answered / count, right / answered});
      ++answered;
    }
    chart.level = right / count;
    return ToSvg(chart);
  }

  void ShowShareAnswered(Report& report) const {
    report.AddCharts(
        "Accuracy against the share answered",
        "What declining to answer some samples gains. The dashed line is the accuracy on all.",
        (can_reject()
             ? DrawShareAnswered(&Answer::novelty, "share answered, the most familiar first")
             : "") +
            DrawShareAnswered(&Answer::doubt, "share answered, the most probable first"));
    if (!can_reject()) return;
    OrderedJson rows;
    for (const double reject : {0.01, 0.05, 0.1, 0.2}) {
      const float limit = RejectionLimit(graph_.familiarity(), reject);
      double answered = 0;
      double right = 0;
      for (const Answer& answer : answers_.items()) {
        answered += answer.novelty <= limit ? 1 : 0;
        right += answer.novelty <= limit && answer.is_right ? 1 : 0;
      }
      rows.push_back({{"reject", reject},
                      {"answered", answered / static_cast<double>(answers_.items().size())},
                      {"accuracy", right / answered}});
    }
    report.AddTable({"rejection",
                     "Rejecting unfamiliar rows",
                     "What predict gives with some values of its option reject.",
                     {{"reject", "reject", "reject", 2},
                      {"answered", "answered", "share answered", 3},
                      {"accuracy", "accuracy", "accuracy of the answers", 3}}},
                    std::move(rows));
  }

  // The precision-recall curve of the second class if there are two, and otherwise of the rarest.
  void TraceCurve(Report& report) const {
    constexpr double kRecallStep = 0.01;
    if (scores_.empty()) return;
    const auto rarest = std::ranges::min_element(scores_, {}, [](const ScoreCounts& counts) {
      return counts.positives() == 0 ? INFINITY : counts.positives();
    });
    const auto chosen = static_cast<int32_t>(range_.count == 2 ? 1 : rarest - scores_.begin());
    const ScoreCounts& counts = scores_[chosen];
    const double share = counts.positives() / samples_;
    DotChart chart{"recall", "precision", /*has_shares=*/true, share};
    OrderedJson points;
    double next = kRecallStep / 2;
    for (const auto& [odds, precision, recall] : counts.PrecisionRecallCurve()) {
      if (recall < next) continue;
      const double threshold = 1 / (1 + std::exp(-double{odds}));
      points.push_back({{"threshold", threshold}, {"precision", precision}, {"recall", recall}});
      chart.dots.push_back({recall, precision});
      if (recall == 1) break;
      next = std::min(recall + kRecallStep, 1.0);
    }
    if (points.empty()) return;
    const double average = counts.AveragePrecision();
    report.Add("precision_recall",
               {{"class", NameOf(chosen)}, {"average_precision", average}, {"points", points}});
    std::string explanation = fmt::format(
        "Of \"{}\", as the threshold falls. The average precision is {:.3f}, and the dashed line "
        "is what guessing gives.",
        NameOf(chosen), average);
    if (threshold_)
      explanation += fmt::format(
          " The model answers with this class above a probability of {:.3g}.", *threshold_);
    report.AddCharts("Precision and recall", explanation, ToSvg(chart));
  }

  const Graph& graph_;
  const Node& target_;
  IdRange range_;
  std::optional<double> threshold_;
  double samples_ = 0;
  std::vector<Counts> classes_;
  std::vector<ScoreCounts> scores_;  // Of each class against the others, unless there are many.
  std::map<std::pair<int32_t, int32_t>, int64_t> confusions_;
  Reliability reliability_;
  Reservoir<Answer> answers_{kMostAnswers};
  std::vector<float> novelties_;  // Of the present batch.
  // These three are of the last sample.
  int32_t actual_ = 0;
  int32_t predicted_ = 0;
  double probability_ = 0;
};

}  // namespace

std::unique_ptr<Scorecard> MakeClassScorecard(const Graph& graph, const Node& target) {
  return std::make_unique<ClassScorecard>(graph, target);
}

}  // namespace paddle_lite
