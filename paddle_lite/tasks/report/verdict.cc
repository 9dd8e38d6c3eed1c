#include "paddle_lite/tasks/report/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/escape.h"

namespace paddle_lite {
namespace {

constexpr double kNormalQuantile = 1.96;  // For a two-sided level of 95%.

// The same quantile of Student's t, to within 1% from 5 samples on.
double StudentQuantile(double samples) {
  const double freedom = samples - 1;
  return kNormalQuantile + 2.4 / freedom + 3 / (freedom * freedom);
}

// The ratio of some scores, and each sample's influence on it. By the delta method, the ratio's
// variance is the sum of the squares of those.
struct RatioEstimate {
  explicit RatioEstimate(const SampleScores& scores) {
    double amounts = 0;
    double weights = 0;
    for (const auto& [amount, weight] : scores.parts) {
      amounts += amount;
      weights += weight;
    }
    ratio = amounts / weights;
    for (const auto& [amount, weight] : scores.parts)
      influences.push_back((amount - ratio * weight) / weights);
  }

  double ratio;
  std::vector<double> influences;
};

// Wilson's interval, which stays within 0 and 1 and has a width even if every sample is right. A
// metric that is no plain share of samples counts as the number of those that would vary as much.
std::pair<double, double> IntervalOfShare(double share, double variance, double samples) {
  const double spread = share * (1 - share);
  // One more sample of the greatest spread keeps a few similar ones from looking certain.
  const double steadied = (samples * variance + spread / samples) / (samples + 1);
  const double pull = std::pow(kNormalQuantile, 2) * (spread > 0 ? steadied / spread : 1 / samples);
  const double reach = std::sqrt(pull * spread + pull * pull / 4);
  return {std::max((share + pull / 2 - reach) / (1 + pull), 0.0),
          std::min((share + pull / 2 + reach) / (1 + pull), 1.0)};
}

// It is NaN if the samples are too few.
std::pair<double, double> IntervalOf(const SampleScores& scores) {
  using enum SampleScores::Form;
  const RatioEstimate estimate(scores);
  double variance = 0;
  for (const double influence : estimate.influences)
    variance += influence * influence * scores.kept_share;
  const double samples = static_cast<double>(scores.parts.size()) / scores.kept_share;
  const double value = scores.Value();
  if (scores.form == kShare) return IntervalOfShare(value, variance, samples);
  if (samples < 2) return {NAN, NAN};
  // An error is positive and skewed, so its interval is symmetric around its logarithm.
  double reach = StudentQuantile(samples) * std::sqrt(variance * samples / (samples - 1));
  if (scores.form != kPerplexity && reach > 0)
    reach /= estimate.ratio * (scores.form == kRootError ? 2 : 1);
  return {value * std::exp(-reach), value * std::exp(reach)};
}

// A paired test at 95%. The variance is that under the hypothesis of no difference, so for accuracy
// this is McNemar's test.
bool DifferBeyondNoise(const SampleScores& first, const SampleScores& second) {
  const RatioEstimate ours(first);
  const RatioEstimate theirs(second);
  const auto samples = static_cast<double>(first.parts.size());
  const double difference = ours.ratio - theirs.ratio;
  double variance = difference * difference / samples;
  for (size_t i = 0; i < first.parts.size(); ++i)
    variance += std::pow(ours.influences[i] - theirs.influences[i], 2);
  // Errors have long tails, which blunt that test on a few samples however far apart they are.
  const auto [low, high] = IntervalOf(first);
  const auto [their_low, their_high] = IntervalOf(second);
  if (first.form != SampleScores::Form::kShare && (high < their_low || their_high < low))
    return true;
  return samples > 1 && difference * (first.Value() - second.Value()) > 0 &&
         std::abs(difference) > StudentQuantile(samples) * std::sqrt(variance);
}

}  // namespace

double SampleScores::Value() const {
  if (exact) return *exact;
  const double ratio = RatioEstimate(*this).ratio;
  if (form == Form::kPerplexity) return std::exp(ratio);
  return form == Form::kRootError ? std::sqrt(ratio) : ratio;
}

bool SampleScores::Pool(const SampleScores& other) {
  if (other.metric != metric) return false;
  parts.insert(parts.end(), other.parts.begin(), other.parts.end());
  exact.reset();
  return true;
}

Verdict::Verdict(const Judgement& judgement, std::string samples) : scores_(judgement.model) {
  const auto [low, high] = IntervalOf(scores_);
  json_ = {{"metric", scores_.metric}, {"value", scores_.Value()}, {"low", low}, {"high", high}};
  std::string& line = lines_.emplace_back(
      fmt::format("on {}: {} {:.4f}{}{}", std::move(samples), scores_.metric, scores_.Value(),
                  scores_.setting.empty() ? "" : " ", scores_.setting));
  if (std::isfinite(high))
    line += fmt::format(", with a 95% interval of {:.4f} to {:.4f}", low, high);
  json_["trivial"]["guess"] = judgement.guess;
  Compare("trivial", "the trivial guess, " + judgement.guess, judgement.trivial);
}

void Verdict::Compare(const std::string& member, const std::string& words,
                      const SampleScores& rival) {
  OrderedJson& json = json_[member];
  if (rival.metric != scores_.metric || rival.setting != scores_.setting ||
      rival.parts.size() != scores_.parts.size() || std::isnan(rival.Value())) {
    json["outcome"] = "not_comparable";
    lines_.push_back(fmt::format("not comparable with {}, which has {} {:.4f} {}", words,
                                 rival.metric, rival.Value(),
                                 rival.setting.empty() ? "on another target" : rival.setting));
    return;
  }
  json["value"] = rival.Value();
  const std::string named = fmt::format("{} ({:.4f})", words, rival.Value());
  if (!DifferBeyondNoise(scores_, rival)) {
    json["outcome"] = "within_noise";
    constexpr size_t kFewSamples = 30;
    lines_.push_back(
        fmt::format("no clear difference from {}: it is within noise{}", named,
                    scores_.parts.size() < kFewSamples ? ", since the samples are so few" : ""));
    return;
  }
  const bool is_better =
      (scores_.Value() > rival.Value()) == (scores_.form == SampleScores::Form::kShare);
  json["outcome"] = is_better ? "better" : "worse";
  lines_.push_back(fmt::format("{} than {}", is_better ? "better" : "worse", named));
}

std::string Verdict::Text() const {
  std::string text;
  for (const std::string& line : lines_)
    text += (text.empty() ? "verdict " : "  ") + EscapeControls(line) + '\n';
  return text;
}

OrderedJson Verdict::Json() const {
  OrderedJson json = json_;
  json["text"] = fmt::format("{}", fmt::join(lines_, "; "));
  return json;
}

}  // namespace paddle_lite
