#include "paddle_lite/generation/sample_writer.h"

#include <algorithm>

#include "math/philox.h"

namespace paddle_lite {
namespace {

// What one more row adds to the time of a step that has few, as a share of that time. Such a step
// mostly waits for the weights to come from memory.
constexpr float kCostOfRow = 0.125F;
// A guess runs only if the time that it is expected to save is this many times its cost.
constexpr float kLeastReturn = 2;

bool AllowsNothing(std::span<const uint64_t> mask) {
  return std::ranges::all_of(mask, [](uint64_t word) { return word == 0; });
}

}  // namespace

SampleWriter::SampleWriter(const SampleSettings& settings, int number, const TextCodec& codec,
                           const GenerationLoop& loop, TokenChooser& chooser)
    : TokenSequence{.ids = settings.prompt, .cache_key = settings.options.cache_key()},
      settings_(settings),
      number_(number),
      loop_(loop),
      chooser_(chooser),
      text_(codec, settings.options, *settings.rules, settings.prompt,
            Draw64(settings.random_key, /*step=*/-1, number)),
      guesser_(codec, *settings.rules, *settings.history) {
  if (IsChat(settings.options)) message_ends.insert(std::ssize(ids));
}

bool SampleWriter::IsEnd(int32_t id) const { return std::ranges::count(loop_.end_ids, id) > 0; }

int32_t SampleWriter::Choose(std::span<float> scores, SampleDetails& details) {
  const schema::GenerateRequest& options = settings_.options;
  TokenLimits limits{.bias = settings_.bias, .may_end = text_.reader().CanEnd()};
  grammar::Matcher* matcher = text_.reader().matcher();
  // A mask would turn a model's wish to comment on its call into call after call. So there it draws
  // freely, and whatever starts no call ends the answer.
  const bool follows_call = limits.may_end && !details.tool_calls.empty() && !loop_.end_ids.empty();
  if (!forced_.empty()) {
    limits.forced = forced_.back();
  } else if (matcher != nullptr && !follows_call) {
    limits.mask = matcher->Mask();
    Require(limits.may_end || !AllowsNothing(limits.mask),
            "after {} tokens, the model has no token for the text that its constraint needs next",
            details.ids.size());
  }
  const uint64_t draw = Draw64(settings_.random_key, std::ssize(details.ids), number_);
  int32_t id = chooser_.Draw({this, scores}, options, draw, details.ids, limits);
  if (follows_call && !IsEnd(id) && !grammar::Matcher(*matcher).Accept(id)) id = loop_.end_ids[0];
  if (options.has_logprobs()) {
    chooser_.RecordLogProbabilities(id, options.logprobs(), details);
    details.token_bytes.push_back(IsEnd(id) ? "" : text_.BytesOfNext(id));
  }
  return id;
}

bool SampleWriter::End(FinishReason reason, std::string& text, SampleDetails& details) {
  const bool has_stopped = reason == FinishReason::kStopString || text_.Finish(text, details);
  const bool has_calls = reason == FinishReason::kEndToken && !details.tool_calls.empty();
  details.finish_reason = has_stopped ? FinishReason::kStopString
                          : has_calls ? FinishReason::kToolCalls
                                      : reason;
  details.is_constrained = text_.reader().matcher() != nullptr || !text_.reader().CanEnd();
  if (settings_.options.lookup()) settings_.history->Add(details.ids);
  // An answer is a message too.
  if (!message_ends.empty()) message_ends.insert(cache.length);
  return true;
}

bool SampleWriter::Add(int32_t id, std::string& text, SampleDetails& details) {
  const auto end = [&](FinishReason reason) { return End(reason, text, details); };
  if (!forced_.empty()) forced_.pop_back();
  details.ids.push_back(id);
  ids.push_back(id);
  guesser_.Learn(id);
  if (IsEnd(id)) return end(FinishReason::kEndToken);
  if (text_.Append(id, text, details)) return end(FinishReason::kStopString);

  grammar::Matcher* matcher = text_.reader().matcher();
  const bool is_complete =
      matcher != nullptr && matcher->CanEnd() && AllowsNothing(matcher->Mask());
  if (is_complete && loop_.end_ids.empty()) return end(FinishReason::kEndToken);
  // A text that is complete has not been cut, even if there is no room for its end token.
  if (std::ssize(details.ids) == settings_.options.max_length())
    return end(is_complete ? FinishReason::kEndToken : FinishReason::kMaxLength);
  if (loop_.stops_at_context && std::ssize(ids) > loop_.context)
    return end(is_complete ? FinishReason::kEndToken : FinishReason::kFullContext);
  if (is_complete) {
    forced_ = {loop_.end_ids.front()};
  } else if (matcher != nullptr && forced_.empty()) {
    forced_ = guesser_.Forced(details.ids, *matcher);
    std::ranges::reverse(forced_);
  }
  return false;
}

bool SampleWriter::Advance(const Scheduler::Prediction& prediction, std::string& text,
                           SampleDetails& details) {
  if (details.ids.empty()) details.reused_tokens = reused_tokens;
  const Matrix& later = prediction.after_guesses;
  if (Add(Choose(prediction.scores, details), text, details)) return true;
  for (int64_t row = 0; row < later.rows() && guesses[row] == ids.back(); ++row) {
    ++cache.length;
    if (Add(Choose(std::span(later.Row(row), later.cols()), details), text, details)) return true;
  }
  // A forced token needs its logits only for its log-probability.
  while (!forced_.empty() && !settings_.options.has_logprobs()) {
    if (Add(forced_.back(), text, details)) return true;
  }
  return false;
}

void SampleWriter::Guess(int64_t running_samples, const SampleDetails& details) {
  if (!settings_.options.lookup()) return;
  // A right guess saves this sample's share of a step. In a large batch, that is just its own row.
  const float rows_cost = kCostOfRow * static_cast<float>(running_samples);
  guesser_.Guess(ids, details.ids.size(), text_.reader().matcher(),
                 kLeastReturn * rows_cost / (1 + rows_cost), guesses);
}

}  // namespace paddle_lite
