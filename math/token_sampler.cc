#include "math/token_sampler.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "math/cpu/logits.h"

namespace paddle_lite {

void WeightsToLogits(std::span<float> weights, int64_t row) {
  const auto bad = std::ranges::find_if_not(weights, IsSamplingWeight);
  if (bad != weights.end()) throw Error(DescribeBadWeight(row, bad - weights.begin(), *bad));
  for (float& weight : weights) weight = std::log(weight);
}

int32_t TokenSampler::Sample(std::span<const float> logits, const TokenSampling& options,
                             uint64_t draw) {
  const auto best = static_cast<int32_t>(cpu::ArgMax(logits));
  const float largest = logits[best];
  Require(largest != -INFINITY, "expected a token with a probability above zero, got only zeros");
  Require(std::isfinite(largest), "expected finite logits, got {}", largest);
  const auto [temperature, top_k, top_p] = options.basic;
  if (temperature == 0 || top_k == 1) return best;

  const float scale = std::min(1 / temperature, 1e30F);
  const int64_t count = std::ssize(logits);
  const bool has_top_k = top_k > 0 && top_k < count;
  weights_.resize(count);
  if (!has_top_k && top_p >= 1 && options.min_p == 0)
    return ChooseAmongAll(logits, largest, scale, draw);

  std::span<const float> considered = logits;
  if (has_top_k) {
    Top(logits, top_k);
    std::ranges::sort(candidates_);
    for (int64_t i = 0; i < top_k; ++i) weights_[i] = logits[candidates_[i]];
    considered = std::span(weights_).first(top_k);
  } else {
    candidates_.resize(count);
  }
  const double total = cpu::ExpAndSum(considered, largest, scale, weights_.data());
  // Weights below the second bound add up to less than 1 - top_p of the total, so top_p keeps none
  // of them. The largest weight is 1.
  const float least =
      std::max(options.min_p,
               static_cast<float>((1 - top_p) * total / static_cast<double>(considered.size())));
  size_t kept = 0;
  double kept_total = 0;
  for (size_t i = 0; i < considered.size(); ++i) {
    if (weights_[i] < least) continue;
    kept_total += weights_[i];
    candidates_[kept] = has_top_k ? candidates_[i] : static_cast<int32_t>(i);
    weights_[kept++] = weights_[i];
  }
  const auto share_of_kept = static_cast<float>(top_p < 1 ? top_p * total / kept_total : 1);
  return candidates_[SampleWeights(std::span(weights_).first(kept), share_of_kept, draw)];
}

// The draw selects a block by its sum, and what is left of the draw selects a token in that block.
int32_t TokenSampler::ChooseAmongAll(std::span<const float> logits, float largest, float scale,
                                     uint64_t draw) {
  constexpr size_t kBlock = 256;
  const auto size_at = [&](size_t start) { return std::min(kBlock, logits.size() - start); };
  block_sums_.assign(1, 0);  // The sum of all the blocks before each.
  for (size_t start = 0; start < logits.size(); start += kBlock) {
    block_sums_.push_back(block_sums_.back() + cpu::ExpAndSum(logits.subspan(start, size_at(start)),
                                                              largest, scale, &weights_[start]));
  }
  constexpr double kBelowOne = 1 - 0x1p-50;
  const double target =
      std::min(static_cast<double>(draw) * 0x1p-64, kBelowOne) * block_sums_.back();
  const auto after = std::ranges::upper_bound(block_sums_, target);
  const double within = std::min((target - after[-1]) / (*after - after[-1]), kBelowOne);
  const size_t start = (after - block_sums_.begin() - 1) * kBlock;
  return static_cast<int32_t>(start) +
         SampleWeights(std::span(weights_).subspan(start, size_at(start)), 1.0F,
                       static_cast<uint64_t>(within * 0x1p64));
}

int32_t TokenSampler::SampleWeights(std::span<const float> weights, float top_p, uint64_t draw) {
  if (scratch_.size() < 2 * weights.size()) scratch_.resize(2 * weights.size());
  return SampleRow(weights, {.top_p = top_p}, draw, 0, scratch_.data());
}

double TokenSampler::LogSumExp(std::span<const float> logits) {
  const float largest = logits[cpu::ArgMax(logits)];
  weights_.resize(logits.size());
  return largest + std::log(cpu::ExpAndSum(logits, largest, 1, weights_.data()));
}

// It collects the logits above the smallest of the best so far, which soon become rare.
std::span<const int32_t> TokenSampler::Top(std::span<const float> logits, int64_t count) {
  count = std::min(count, std::ssize(logits));
  candidates_.clear();
  if (count == 0) return {};
  const auto ranks_higher = [&](int32_t a, int32_t b) {
    return logits[a] > logits[b] || (logits[a] == logits[b] && a < b);
  };
  float bound = NAN;  // Nothing is at or below this.
  for (int32_t index = 0; index < std::ssize(logits); ++index) {
    if (logits[index] <= bound) continue;
    candidates_.push_back(index);
    if (std::ssize(candidates_) < 2 * count) continue;
    std::ranges::nth_element(candidates_, candidates_.begin() + count - 1, ranks_higher);
    candidates_.resize(count);
    bound = logits[candidates_.back()];
  }
  std::ranges::sort(candidates_, ranks_higher);
  candidates_.resize(count);
  return candidates_;
}

}  // namespace paddle_lite
