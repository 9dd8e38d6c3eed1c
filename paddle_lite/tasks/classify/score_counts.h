#pragma once

#include <map>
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
  void Add(float score, double positive);
  void SumOverRanks(const Ranks& ranks);

  double positives() const { return total_.positives; }
  // A cut at each score, the highest first. There are none unless both kinds of sample occur and no
  // score was NaN, and the two metrics are then NaN.
  std::vector<Cut> PrecisionRecallCurve() const;
  // ROC AUC: the probability that a positive sample scores above a negative one, with a tie
  // counting as half.
  double Auc() const;
  // The mean, over the positive samples, of the precision at their score.
  double AveragePrecision() const;

 private:
  struct Counts {
    double positives = 0;
    double negatives = 0;
  };

  void AddToBin(float bin, const Counts& counts);

  std::map<float, Counts> bins_;
  Counts total_;
  bool has_nan_ = false;
};

}  // namespace paddle_lite
