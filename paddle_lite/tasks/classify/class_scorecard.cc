// Precision and recall, confusions and calibration.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/classify/score_counts.h"
#include "paddle_lite/tasks/report/scorecard.h"

namespace paddle_lite {
namespace {

class ClassScorecard : public Scorecard {
 public:
  ClassScorecard(const Node& target, std::optional<double> threshold)
      : target_(target),
        range_(target.type().ids.value_or(IdRange{0, 2})),
        threshold_(threshold),
        classes_(range_.count),
        scores_(range_.count <= kMostCurves ? range_.count : 0) {}

  double Add(std::span<float> scores, const Batch& batch, int64_t sample) override {
    const Column& column = batch.columns[target_.column];
    const int32_t id =
        target_.type().ids ? column.ids[sample] : (column.floats[sample] > 0.5F ? 1 : 0);
    // A binary loss has one logit, for class 1 against class 0.
    std::array<float, 2> both = {0, scores[0]};
    const std::span<const float> logits = target_.type().ids ? scores : std::span<float>(both);
    const auto largest = std::ranges::max_element(logits);
    double total = 0;
    for (const float logit : logits) total += std::exp(logit - *largest);
    const auto log_probability = [&](int64_t at) {
      return logits[at] - *largest - std::log(total);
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
    AddToCalibration(std::exp(log_probability(calibrated)), actual_ == calibrated);
    if (actual_ == kUnknownClass) return 0;  // A note has named these rows already.
    ++classes_[actual_].samples;
    classes_[actual_].right += actual_ == predicted_ ? 1 : 0;
    return actual_ == predicted_ ? 0 : -log_probability(actual_);
  }

  void Describe(TestReport::WorstRow& row) const override {
    row.actual = NameOf(actual_);
    row.predicted = fmt::format("{} ({:.3f})", NameOf(predicted_), probability_);
  }

  void Finish(TestReport& report) override {
    for (int32_t i = 0; i < range_.count; ++i) {
      const auto [samples, predicted, right] = classes_[i];
      if (samples + predicted == 0) continue;
      report.classes.push_back({NameOf(i), static_cast<int64_t>(samples), right / predicted,
                                right / samples, 2 * right / (samples + predicted)});
    }
    const auto commonest = std::ranges::max_element(classes_, {}, &Counts::samples);
    report.baseline =
        "always " + JsonString(NameOf(static_cast<int32_t>(commonest - classes_.begin())));
    report.baseline_metrics = {{"accuracy", commonest->samples / samples_}};
    if (range_.count == 2) {
      report.baseline_metrics.emplace_back("auc", 0.5);
      report.baseline_metrics.emplace_back("average_precision", classes_[1].samples / samples_);
    }
    ListConfusions(report);
    ListCalibration(report);
    TraceCurve(report);
    report.threshold = threshold_;
  }

 private:
  static constexpr int kBins = 10;
  static constexpr int kMostCurves = 20;

  struct Counts {
    double samples = 0;
    double predicted = 0;
    double right = 0;
  };

  std::string NameOf(int32_t index) const {
    if (index == kUnknownClass) return "(unseen in training)";
    return target_.type().ids ? target_.encoder->NameOf(index + range_.first)
                              : std::to_string(index);
  }

  void AddToCalibration(double probability, bool came_true) {
    if (std::isnan(probability)) return;
    TestReport::CalibrationBin& bin =
        bins_[std::min(static_cast<int>(probability * kBins), kBins - 1)];
    ++bin.samples;
    bin.predicted += probability;
    bin.actual += came_true ? 1 : 0;
  }

  void ListConfusions(TestReport& report) const {
    constexpr size_t kMaxListed = 20;
    std::vector<std::pair<std::pair<int32_t, int32_t>, int64_t>> sorted(confusions_.begin(),
                                                                        confusions_.end());
    std::ranges::stable_sort(sorted, {}, [](const auto& each) { return -each.second; });
    sorted.resize(std::min(sorted.size(), kMaxListed));
    for (const auto& [pair, count] : sorted)
      report.confusions.push_back({NameOf(pair.first), NameOf(pair.second), count});
  }

  void ListCalibration(TestReport& report) const {
    if (range_.count == 2) report.calibrated_class = NameOf(1);
    double error = 0;
    for (const auto& [samples, predicted, actual] : bins_) {
      const auto count = static_cast<double>(samples);
      if (samples > 0) report.calibration.push_back({samples, predicted / count, actual / count});
      error += std::abs(predicted - actual) / samples_;
    }
    report.calibration_error = error;
  }

  void TraceCurve(TestReport& report) const {
    constexpr double kRecallStep = 0.01;
    if (scores_.empty()) return;
    const auto rarest = std::ranges::min_element(scores_, {}, [](const ScoreCounts& counts) {
      return counts.positives() == 0 ? INFINITY : counts.positives();
    });
    const auto chosen = static_cast<int32_t>(range_.count == 2 ? 1 : rarest - scores_.begin());
    const ScoreCounts& counts = scores_[chosen];
    TestReport::PrecisionRecall curve{NameOf(chosen), counts.positives() / samples_,
                                      counts.AveragePrecision()};
    double next = kRecallStep / 2;
    for (const auto& [odds, precision, recall] : counts.PrecisionRecallCurve()) {
      if (recall < next) continue;
      curve.points.push_back({1 / (1 + std::exp(-double{odds})), precision, recall});
      if (recall == 1) break;
      next = std::min(recall + kRecallStep, 1.0);
    }
    if (!curve.points.empty()) report.precision_recall = std::move(curve);
  }

  const Node& target_;
  IdRange range_;
  std::optional<double> threshold_;
  double samples_ = 0;
  std::vector<Counts> classes_;
  std::vector<ScoreCounts> scores_;  // Of each class against the others, unless there are many.
  std::map<std::pair<int32_t, int32_t>, int64_t> confusions_;
  std::array<TestReport::CalibrationBin, kBins> bins_ = {};  // With sums in place of means.
  // These three are of the last sample.
  int32_t actual_ = 0;
  int32_t predicted_ = 0;
  double probability_ = 0;
};

}  // namespace

std::unique_ptr<Scorecard> MakeClassScorecard(const Graph& graph, const Node& loss) {
  const Node& target = graph.node(loss.target());
  return std::make_unique<ClassScorecard>(target, DecisionThresholdOf(graph, target));
}

}  // namespace paddle_lite
