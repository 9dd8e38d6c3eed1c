#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/generation/sample_text.h"
#include "paddle_lite/generation/token_chooser.h"
#include "paddle_lite/generation/token_guesser.h"

namespace paddle_lite {

// What the samples of one request share.
struct SampleSettings {
  schema::GenerateRequest options;  // With the model's defaults, and a max_length.
  std::vector<int32_t> prompt = {};
  uint64_t random_key = 0;
  std::shared_ptr<const AnswerRules> rules = {};
  LogitBias bias = {};
  std::shared_ptr<AnswerHistory> history = {};
};

// Chooses the tokens of one sample, and writes its text. A token's random number depends only on
// its position, so the text is the same however many guesses were checked on the way.
class SampleWriter : public TokenSequence {
 public:
  // All that it is given must outlive it. `number` is its place among the request's samples.
  SampleWriter(const SampleSettings& settings, int number, const TextCodec& codec,
               const GenerationLoop& loop, TokenChooser& chooser);

  int number() const { return number_; }

  // Adds all the tokens that a step has settled: the next one, another for each right guess, and
  // those that a constraint then forces. Returns whether the sample has ended.
  bool Advance(const Scheduler::Prediction& prediction, std::string& text, SampleDetails& details);
  // Sets the guesses for a step in which so many samples run.
  void Guess(int64_t running_samples, const SampleDetails& details);

 private:
  bool IsEnd(int32_t id) const;
  int32_t Choose(std::span<float> scores, SampleDetails& details);
  // Returns whether the sample has ended.
  bool Add(int32_t id, std::string& text, SampleDetails& details);
  bool End(FinishReason reason, std::string& text, SampleDetails& details);

  const SampleSettings& settings_;
  int number_;
  const GenerationLoop& loop_;
  TokenChooser& chooser_;
  SampleText text_;
  TokenGuesser guesser_;
  std::vector<int32_t> forced_;  // The next tokens, which need no draw, from last to first.
};

}  // namespace paddle_lite
