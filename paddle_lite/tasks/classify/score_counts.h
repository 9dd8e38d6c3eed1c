#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "paddle_lite/network/ranks.h"

namespace paddle_lite {

// How many positive and negative samples have each score, from which ranking metrics follow. Scores
// that agree to 1 part in 30,000 share a bin, so memory does not grow with the data.
class ScoreCounts {
 public:
  // What flagging the samples from some score upwards achieves.
  struct Cut {
    float score = 0;
    double precision = 0;
    double recall = 0;
  };

  // `positive` is 1 or 0, or in between for a sample that counts as partly both.
  void Add(float score, double positive) {
    has_nan_ = has_nan_ || std::isnan(score);
    if (has_nan_) return;
    AddToBin(std::bit_cast<float>(std::bit_cast<uint32_t>(score) & ~0xffU),
             {positive, 1 - positive});
  }

  void SumOverRanks(const Ranks& ranks) {
    has_nan_ = ranks.Any(has_nan_);
    std::vector<double> own;
    for (const auto& [score, counts] : std::exchange(bins_, {}))
      own.insert(own.end(), {score, counts.positives, counts.negatives});
    total_ = {};
    const std::vector<double> all = ranks.Concatenate(std::move(own));
    for (size_t at = 0; at < all.size(); at += 3)
      AddToBin(static_cast<float>(all[at]), {all[at + 1], all[at + 2]});
  }

  double positives() const { return total_.positives; }
  // A cut at each score, the highest first. There are none unless both kinds of sample occur and no
  // score was NaN, and the two metrics are then NaN.
  std::vector<Cut> PrecisionRecallCurve() const {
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

  // ROC AUC: the probability that a positive sample scores above a negative one, with a tie
  // counting as half.
  double Auc() const {
    if (has_nan_) return NAN;
    double negatives_below = 0;
    double wins = 0;
    for (const auto& [score, counts] : bins_) {
      wins += counts.positives * (negatives_below + counts.negatives / 2);
      negatives_below += counts.negatives;
    }
    return wins / (total_.positives * total_.negatives);
  }

  // The mean, over the positive samples, of the precision at their score.
  double AveragePrecision() const {
    const std::vector<Cut> curve = PrecisionRecallCurve();
    double area = 0;
    double recall = 0;
    for (const Cut& cut : curve)
      area += cut.precision * (cut.recall - std::exchange(recall, cut.recall));
    return curve.empty() ? NAN : area;
  }

 private:
  struct Counts {
    double positives = 0;
    double negatives = 0;
  };

  void AddToBin(float bin, const Counts& counts) {
    for (Counts* sum : {&bins_[bin], &total_}) {
      sum->positives += counts.positives;
      sum->negatives += counts.negatives;
    }
  }

  std::map<float, Counts> bins_;
  Counts total_;
  bool has_nan_ = false;
};

}  // namespace paddle_lite
