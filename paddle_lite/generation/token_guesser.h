// Tokens that can run before the model has chosen them: those that a grammar forces, and guesses.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/generation/answer_rules.h"

namespace paddle_lite {

// The latest answers of one call, in which its later samples look for guesses. Calls never share
// one: the speed of right guesses would tell a client what another's text was.
class AnswerHistory {
 public:
  void Add(std::span<const int32_t> answer);
  std::span<const int32_t> ids() const { return ids_; }  // A negative id follows each answer.

 private:
  std::vector<int32_t> ids_;
};

// Guesses one sample's next tokens. It finds the sample's last tokens earlier in its prompt, in
// itself or in the history, and takes what followed them there (prompt lookup). Under a schema, it
// also guesses the punctuation and the next property.
class TokenGuesser {
 public:
  // All three must outlive this.
  TokenGuesser(const TextCodec& codec, const AnswerRules& rules, const AnswerHistory& history)
      : codec_(codec), rules_(rules), history_(history) {}

  // The tokens that spell the text which must come next, as the tokenizer would cut it. The last is
  // left out, since it could join what follows. `answer` is the tokens so far.
  std::vector<int32_t> Forced(std::span<const int32_t> answer, grammar::Matcher& matcher) const;

  // Guesses what follows `ids`, of which the last `answer_size` are the sample's, for as long as
  // the chance that all are right is at least `least_chance`. `matcher` is null for free text.
  // `ids` is used as scratch space, and restored.
  void Guess(std::vector<int32_t>& ids, size_t answer_size, const grammar::Matcher* matcher,
             float least_chance, std::vector<int32_t>& guesses);
  // Call this with each token that comes, so that the chances suit this text.
  void Learn(int32_t id);

 private:
  // Matches of more tokens than this are all alike.
  static constexpr int kLongestMatch = 6;

  struct Candidate {
    int32_t id = -1;
    float chance = 0;
    int match_length = 0;  // 0 for a guess from the grammar.
  };

  struct Tally {
    float hits = 0;
    float tries = 0;
  };

  // Empty if the tokenizer would not start a new token after the answer.
  std::vector<int32_t> Tokenize(std::span<const int32_t> answer, std::string_view bytes) const;
  std::string BytesOf(std::span<const int32_t> ids, bool starts_answer) const;
  Candidate LookUp(std::span<const int32_t> ids, const grammar::Matcher* matcher) const;
  Candidate FollowGrammar(std::span<const int32_t> answer, grammar::Matcher matcher) const;

  const TextCodec& codec_;
  const AnswerRules& rules_;
  const AnswerHistory& history_;
  std::array<Tally, kLongestMatch> tallies_;  // By the length of the match.
  // The latest guesses, and one more that was too unlikely to run. The next is at the back.
  std::vector<Candidate> expected_;
};

}  // namespace paddle_lite
