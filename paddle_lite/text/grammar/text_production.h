#pragma once

#include <cstdint>
#include <vector>

#include "paddle_lite/text/grammar/char_dfa.h"
#include "paddle_lite/text/grammar/production.h"

namespace paddle_lite::grammar {

enum class Quoting : uint8_t {
  kNone,  // Plain UTF-8.
  kJson,
  kCanonicalJson,  // No \u escapes, so that each string has one spelling.
};

// The texts of an automaton whose lengths, in characters, are within bounds. The length is counted
// beside the automaton, so a large bound costs nothing.
class TextProduction : public Production {
 public:
  TextProduction(SharedDfa texts, uint32_t min_length, uint32_t max_length, Quoting quoting,
                 Budget& budget);

  bool IsSatisfiable(const Satisfiable& rules) const override;
  bool Expand(const Frame& frame, Moves& moves) const override;
  bool Read(Frame& frame, uint8_t byte, StateTable& table) const override;
  Reach ReachIn(const Frame& frame, const CharSet& alphabet, uint32_t most,
                const StateTable& table) const override;
  Frame Coarsen(const Frame& frame, uint32_t bytes, uint32_t forgotten) const override;

 private:
  void FindDetours(Budget& budget);
  // Whether a text that has reached `state` with `count` characters can be completed.
  bool CanFinish(uint32_t state, uint64_t count) const;
  bool IsComplete(const Frame& frame) const;
  // Whether a character of the range may come next.
  bool Allows(const Frame& frame, CharRange range) const;
  bool TakeCharacter(Frame& frame, char32_t code) const;

  bool ReadFirstByte(Frame& frame, uint8_t byte) const;
  bool ContinueUtf8(Frame& frame, uint32_t bits, uint32_t length, uint32_t missing) const;
  bool ReadEscape(Frame& frame, uint8_t byte) const;
  bool ContinueCodeUnits(Frame& frame, uint32_t bits, uint32_t digits) const;

  SharedDfa dfa_;
  uint32_t min_length_;
  uint32_t max_length_;
  Quoting quoting_;
  // Printable ASCII may be escaped only in strings without a pattern. Elsewhere that freedom would
  // leave no character forced.
  bool escapes_freely_;
  // detours_[k][state] + k is the length of the shortest way from `state` to an accepting state
  // that has at least k characters, or kUnbounded. The last row holds for all greater k.
  std::vector<std::vector<uint32_t>> detours_;
  uint32_t longest_way_ = 0;  // In the first row.
};

}  // namespace paddle_lite::grammar
