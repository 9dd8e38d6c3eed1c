#include "paddle_lite/generation/token_chooser.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "math/philox.h"
#include "paddle_lite/data/encoders/token_encoder.h"
#include "paddle_lite/generation/logits_processors.h"

namespace paddle_lite {

TokenChooser::TokenChooser(const Graph& graph, const Decoder& decoder)
    : config_(graph.config().proto().model().generation()),
      from_(graph.node(decoder.loop().from)),
      end_ids_(decoder.loop().end_ids),
      gets_logits_(decoder.gives_logits()),
      first_id_(graph.node(decoder.loop().feed).type().ids->first) {
  static_assert(TokenEncoder::kUnseen == 0 && TokenEncoder::kMark == 1);
  if (graph.node(decoder.loop().feed).config->data().has_tokens())
    special_ids_ = std::ranges::count(decoder.loop().end_ids, TokenEncoder::kMark) > 0 ? 1 : 2;
}

TokenSampling TokenChooser::ChooseSampling(const GenerateOptions& options) const {
  Require(config_.unsupported().empty() || options.temperature.has_value(),
          "the model's generation settings ask for {}, which is not supported; to decode without "
          "that, give a temperature, such as 0 for a greedy text",
          fmt::format("{}", fmt::join(config_.unsupported(), " and ")));
  const SamplingIdConfig& layer = from_.config->sampling_id();
  const SamplingOptions basic{options.temperature.value_or(layer.temperature()),
                              options.top_k.value_or(layer.top_k()),
                              options.top_p.value_or(layer.top_p())};
  const float min_p = options.min_p.value_or(config_.min_p());
  const float penalty = options.repetition_penalty.value_or(config_.repetition_penalty());
  Require(basic.temperature >= 0 && std::isfinite(basic.temperature),
          "temperature should be at least 0, got {}", basic.temperature);
  Require(basic.top_k >= 0, "top_k should be at least 0, got {}", basic.top_k);
  Require(basic.top_p > 0 && basic.top_p <= 1, "top_p should be above 0 and at most 1, got {}",
          basic.top_p);
  Require(min_p >= 0 && min_p <= 1, "min_p should be 0 to 1, got {}", min_p);
  Require(penalty >= 0.01F && penalty <= 100, "repetition_penalty should be 0.01 to 100, got {}",
          penalty);
  return {basic, min_p, penalty};
}

uint64_t TokenChooser::KeyOf(uint64_t seed) const {
  return RandomKey(seed, "layer " + from_.name());
}

int32_t TokenChooser::Draw(const Scheduler::Prediction& prediction, const TokenSampling& sampling,
                           uint64_t draw, int64_t number) {
  try {
    Require(std::ssize(prediction.scores) > special_ids_, "the vocabulary has no token to draw");
    if (!gets_logits_) {
      std::ranges::fill(prediction.scores.first(special_ids_), 0.0F);
      WeightsToLogits(prediction.scores, 0);
    }
    std::ranges::fill(prediction.scores.first(special_ids_), -INFINITY);
    ApplyTokenRules(config_, end_ids_,
                    {prediction.sequence->ids, number, prediction.scores, first_id_});
    return first_id_ +
           sampler_.Sample(prediction.scores, sampling, draw, prediction.sequence->ids, first_id_);
  } catch (const Error& error) {
    Fail("{}: {}", from_.place, error.what());
  }
}

void TokenChooser::RecordLogProbabilities(std::span<const float> logits, int32_t id, int top,
                                          SampleDetails& to) {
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
