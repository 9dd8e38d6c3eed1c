#include "paddle_lite/generation/token_chooser.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "math/philox.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/generation/answer_rules.h"
#include "paddle_lite/network/generation_defaults.h"

namespace paddle_lite {

TokenChooser::TokenChooser(const Graph& graph, const Decoder& decoder)
    : config_(graph.config().proto().model().generation()),
      from_(graph.node(decoder.loop().from)),
      end_ids_(decoder.loop().end_ids),
      gets_logits_(decoder.gives_logits()),
      first_id_(graph.node(decoder.loop().feed).type().ids->first),
      defaults_(GenerationDefaults(config_, from_.config->sampling_id())) {
  static_assert(kUnseenToken == 0 && kMarkToken == 1);
  if (graph.node(decoder.loop().feed).config->data().has_tokens())
    special_ids_ = std::ranges::count(decoder.loop().end_ids, kMarkToken) > 0 ? 1 : 2;
}

schema::GenerateRequest TokenChooser::WithDefaults(const schema::GenerateRequest& request) const {
  Require(config_.unsupported().empty() || request.has_temperature() || request.greedy(),
          "the model's generation settings ask for {}, which is not supported; to decode without "
          "that, give a temperature, such as 0 for a greedy text",
          fmt::format("{}", fmt::join(config_.unsupported(), " and ")));
  schema::GenerateRequest options = defaults_;
  if (HasConstraint(request)) options.clear_json_schema();
  options.MergeFrom(request);
  // With the prompt before it, the text would not fit its constraint.
  if (HasConstraint(options) && !request.has_include_prompt()) options.set_include_prompt(false);
  if (request.greedy()) options.set_temperature(0);
  return options;
}

uint64_t TokenChooser::KeyOf(uint64_t seed) const {
  return RandomKey(seed, "layer " + from_.name());
}

int32_t TokenChooser::Draw(const Scheduler::Prediction& prediction,
                           const schema::GenerateRequest& options, uint64_t draw,
                           std::span<const int32_t> drawn, const TokenLimits& limits) {
  try {
    Require(std::ssize(prediction.scores) > special_ids_, "the vocabulary has no token to draw");
    if (!gets_logits_) {
      std::ranges::fill(prediction.scores.first(special_ids_), 0.0F);
      WeightsToLogits(prediction.scores, 0);
    }
    std::ranges::fill(prediction.scores.first(special_ids_), -INFINITY);
    const NextToken next{prediction.sequence->ids, drawn, prediction.scores, first_id_};
    // Rules for prose, such as one against repeats, could leave a constraint no token.
    if (limits.mask.empty()) ApplyTokenRules(config_, end_ids_, next);
    if (options.has_logprobs()) model_logits_.assign(next.logits.begin(), next.logits.end());
    if (limits.forced) return *limits.forced;
    ProcessLogits(options, next, scratch_);
    ApplyLimits(limits, end_ids_, next, scratch_);
    const TokenSampling sampling{{options.temperature(), options.top_k(), options.top_p()},
                                 options.min_p()};
    return first_id_ + sampler_.Sample(next.logits, sampling, draw);
  } catch (const Error& error) {
    Fail("{}: {}", from_.place, error.what());
  }
}

void TokenChooser::RecordLogProbabilities(int32_t id, int top, SampleDetails& to) {
  const std::span<const float> logits = model_logits_;
  const double log_total = sampler_.LogSumExp(logits);
  to.log_probabilities.push_back(static_cast<float>(logits[id - first_id_] - log_total));
  if (top == 0) return;
  std::vector<RankedToken>& ranked = to.top_tokens.emplace_back();
  for (const int32_t index : sampler_.Top(logits, top)) {
    if (logits[index] > -INFINITY)
      ranked.push_back({first_id_ + index, static_cast<float>(logits[index] - log_total)});
  }
}

}  // namespace paddle_lite
