#include "paddle_lite/tasks/classify/score_counts.h"

#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

namespace paddle_lite {

void ScoreCounts::Add(float score, double positive) {
  has_nan_ = has_nan_ || std::isnan(score);
  if (has_nan_) return;
  AddToBin(std::bit_cast<float>(std::bit_cast<uint32_t>(score) & ~0xffU), {positive, 1 - positive});
}

void ScoreCounts::AddToBin(float bin, const Counts& counts) {
  for (Counts* sum : {&bins_[bin], &total_}) {
    sum->positives += counts.positives;
    sum->negatives += counts.negatives;
  }
}

void ScoreCounts::SumOverRanks(const Ranks& ranks) {
  has_nan_ = ranks.Any(has_nan_);
  std::vector<double> own;
  for (const auto& [score, counts] : std::exchange(bins_, {}))
    own.insert(own.end(), {score, counts.positives, counts.negatives});
  total_ = {};
  const std::vector<double> all = ranks.Concatenate(std::move(own));
  for (size_t at = 0; at < all.size(); at += 3)
    AddToBin(static_cast<float>(all[at]), {all[at + 1], all[at + 2]});
}

std::vector<ScoreCounts::Cut> ScoreCounts::PrecisionRecallCurve() const {
  std::vector<Cut> curve;
  if (has_nan_ || total_.positives == 0 || total_.negatives == 0) return curve;
  Counts above;
  for (const auto& [score, counts] : std::views::reverse(bins_)) {
    above.positives += counts.positives;
    above.negatives += counts.negatives;
    curve.push_back({score, above.positives / (above.positives + above.negatives),
                     above.positives / total_.positives});
  }
  return curve;
}

double ScoreCounts::Auc() const {
  if (has_nan_) return NAN;
  double negatives_below = 0;
  double wins = 0;
  for (const auto& [score, counts] : bins_) {
    wins += counts.positives * (negatives_below + counts.negatives / 2);
    negatives_below += counts.negatives;
  }
  return wins / (total_.positives * total_.negatives);
}

double ScoreCounts::AveragePrecision() const {
  const std::vector<Cut> curve = PrecisionRecallCurve();
  double area = 0;
  double recall = 0;
  for (const Cut& cut : curve)
    area += cut.precision * (cut.recall - std::exchange(recall, cut.recall));
  return curve.empty() ? NAN : area;
}

}  // namespace paddle_lite
