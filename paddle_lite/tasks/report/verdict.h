// What a score says, once its noise is taken into account.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

namespace paddle_lite {

// A task's main metric, sample by sample. It is a function of one ratio: the sum of the samples'
// amounts over the sum of their weights. For accuracy a sample's part is (1 if right, 1), and for
// F1 it is (twice its right items, its expected and found items).
struct SampleScores {
  enum class Form : uint8_t {
    kShare,       // The ratio itself, from 0 to 1. For the other forms, lower is better.
    kError,       // The ratio itself.
    kRootError,   // Its square root.
    kPerplexity,  // Its exponential.
  };

  void Add(double amount, double weight = 1) { parts.push_back({amount, weight}); }
  // Appends the parts of other samples. Returns false, and does nothing, if they have another
  // metric.
  bool Pool(const SampleScores& other);
  // The metric on all the samples.
  double Value() const;

  std::string metric;
  Form form = Form::kShare;
  double kept_share = 1;  // Of the samples, if there are too many to have a part for each.
  // What else the metric depends on, such as "among 300 candidates". Scores can be compared only if
  // this is the same.
  std::string setting = {};
  std::optional<double> exact = {};  // The metric on all the samples, if the parts do not give it.
  std::vector<std::array<double, 2>> parts = {};
};

// A model's scores, with those of a trivial guess on the same samples.
struct Judgement {
  SampleScores model;
  std::string guess;  // In words, such as `always "spam"`.
  SampleScores trivial;
};

// Says whether a model is better than its rivals, or whether the samples are too few to tell.
class Verdict {
 public:
  // `samples` describes them, as in "300 test samples".
  Verdict(const Judgement& judgement, std::string samples);

  // `member` is the rival's name in the JSON, and `words` that in the text.
  void Compare(const std::string& member, const std::string& words, const SampleScores& rival);

  // The first gives the score with its 95% interval, and each other one a comparison.
  const std::vector<std::string>& lines() const { return lines_; }
  std::string Text() const;
  OrderedJson Json() const;

 private:
  SampleScores scores_;
  OrderedJson json_;
  std::vector<std::string> lines_;
};

}  // namespace paddle_lite
