#include "paddle_lite/generation/logits_processors.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// Null if the model cannot draw that id.
float* LogitOf(const NextToken& next, int32_t id) {
  const int64_t index = int64_t{id} - next.first_id;
  return index >= 0 && index < std::ssize(next.logits) ? &next.logits[index] : nullptr;
}

void AddToLogit(const NextToken& next, int32_t id, float bias) {
  if (float* logit = LogitOf(next, id)) *logit += bias;
}

// All the logits are read before any is changed, so an id that comes twice is changed once.
template <typename Change>
void ChangeEachLogitOnce(const NextToken& next, std::span<const int32_t> ids,
                         std::vector<float>& changed, const Change& change) {
  changed.resize(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    if (const float* logit = LogitOf(next, ids[i])) changed[i] = change(*logit);
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    if (float* logit = LogitOf(next, ids[i])) *logit = changed[i];
  }
}

void ForbidRepeatedNgrams(size_t size, const NextToken& next) {
  if (next.before.size() < size) return;
  const std::span<const int32_t> start = next.before.last(size - 1);
  for (size_t at = 0; at + size <= next.before.size(); ++at) {
    if (std::ranges::equal(next.before.subspan(at, size - 1), start))
      AddToLogit(next, next.before[at + size - 1], -INFINITY);
  }
}

// Masks are mostly whole words of ones or zeros.
void ApplyMask(std::span<const uint64_t> mask, const NextToken& next) {
  constexpr int64_t kBits = 64;
  const int64_t end = next.first_id + std::ssize(next.logits);
  for (int64_t id = next.first_id; id < end;) {
    const uint64_t word = id / kBits < std::ssize(mask) ? mask[id / kBits] >> (id % kBits) : 0;
    const bool allows = (word & 1) != 0;
    const int64_t run = std::min<int64_t>(
        {allows ? std::countr_one(word) : std::countr_zero(word), kBits - id % kBits, end - id});
    if (!allows) std::ranges::fill(next.logits.subspan(id - next.first_id, run), -INFINITY);
    id += run;
  }
}

}  // namespace

LogitBias ParseLogitBias(std::string_view json, const IdRange& ids) {
  const Json object = ParseJson(json);
  Require(object.is_object(), R"(expected an object such as {{"198": 2.5}}, got {:.60})", json);
  LogitBias biases;
  for (const auto& [key, bias] : object.items()) {
    int64_t id = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
    Require(error == std::errc() && end == key.data() + key.size(),
            "expected a token's id as each key, got {:.60}", JsonString(key));
    if (!ids.Contains(id)) throw Error(ids.DescribeOutside(id));
    Require(bias.is_number() && std::abs(bias.get<double>()) <= 100,
            "expected biases from -100 to 100, got {:.60}", DumpJson(bias));
    biases.emplace_back(id, bias.get<float>());
  }
  return biases;
}

void ApplyTokenRules(const GenerationConfig& config, std::span<const int32_t> end_ids,
                     const NextToken& next) {
  for (const TokenBias& rule : config.token_bias()) {
    const std::span<const int32_t> ids(rule.id().data(), rule.id_size());
    if (ids.size() > next.before.size() + 1 || (rule.only_first() && !next.drawn.empty())) continue;
    if (std::ranges::equal(next.before.last(ids.size() - 1), ids.first(ids.size() - 1)))
      AddToLogit(next, ids.back(), rule.bias());
  }
  if (config.no_repeat_ngram_size() > 0) ForbidRepeatedNgrams(config.no_repeat_ngram_size(), next);
  if (std::ssize(next.drawn) < config.min_new_tokens() ||
      std::ssize(next.before) < config.min_length()) {
    for (const int32_t id : end_ids) AddToLogit(next, id, -INFINITY);
  }
}

void ProcessLogits(const schema::GenerateRequest& options, const NextToken& next,
                   std::vector<float>& scratch) {
  if (const float penalty = options.repetition_penalty(); penalty != 1) {
    ChangeEachLogitOnce(next, next.before, scratch,
                        [=](float logit) { return logit < 0 ? logit * penalty : logit / penalty; });
  }
  if (const float penalty = options.frequency_penalty(); penalty != 0) {
    for (const int32_t id : next.drawn) AddToLogit(next, id, -penalty);
  }
  if (const float penalty = options.presence_penalty(); penalty != 0)
    ChangeEachLogitOnce(next, next.drawn, scratch, [=](float logit) { return logit - penalty; });
}

void ApplyLimits(const TokenLimits& limits, std::span<const int32_t> end_ids, const NextToken& next,
                 std::vector<float>& scratch) {
  for (const auto& [id, bias] : limits.bias) AddToLogit(next, id, bias);
  if (limits.mask.empty() && limits.may_end) return;
  scratch.clear();
  for (const int32_t id : end_ids) {
    const float* logit = LogitOf(next, id);
    scratch.push_back(logit != nullptr && limits.may_end ? *logit : -INFINITY);
  }
  if (!limits.mask.empty()) ApplyMask(limits.mask, next);
  for (size_t i = 0; i < end_ids.size(); ++i) {
    if (float* logit = LogitOf(next, end_ids[i])) *logit = scratch[i];
  }
}

}  // namespace paddle_lite
