#include "paddle_lite/generation/logits_processors.h"

#include <algorithm>
#include <cmath>

namespace paddle_lite {
namespace {

void AddToLogit(const NextToken& next, int32_t id, float bias) {
  const int64_t index = int64_t{id} - next.first_id;
  if (index >= 0 && index < std::ssize(next.logits)) next.logits[index] += bias;
}

void ForbidRepeatedNgrams(size_t size, const NextToken& next) {
  if (next.before.size() < size) return;
  const std::span<const int32_t> start = next.before.last(size - 1);
  for (size_t at = 0; at + size <= next.before.size(); ++at) {
    if (std::ranges::equal(next.before.subspan(at, size - 1), start))
      AddToLogit(next, next.before[at + size - 1], -INFINITY);
  }
}

}  // namespace

void ApplyTokenRules(const GenerationConfig& config, std::span<const int32_t> end_ids,
                     const NextToken& next) {
  for (const TokenBias& rule : config.token_bias()) {
    const std::span<const int32_t> ids(rule.id().data(), rule.id_size());
    if (ids.size() > next.before.size() + 1 || (rule.only_first() && next.number > 0)) continue;
    if (std::ranges::equal(next.before.last(ids.size() - 1), ids.first(ids.size() - 1)))
      AddToLogit(next, ids.back(), rule.bias());
  }
  if (config.no_repeat_ngram_size() > 0) ForbidRepeatedNgrams(config.no_repeat_ngram_size(), next);
  if (next.number < config.min_new_tokens() || std::ssize(next.before) < config.min_length()) {
    for (const int32_t id : end_ids) AddToLogit(next, id, -INFINITY);
  }
}

}  // namespace paddle_lite
