#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "paddle_lite/data/encoders/vocabulary.h"
#include "paddle_lite/data/sentence.h"

namespace paddle_lite {

// Learns from a tagger's training words where punctuation belongs to a word, and cuts raw text in
// the same way. It knows two kinds of rules:
// - A pattern is some marks with the kinds of characters beside them, such as the "A-0" of
//   "AB-123". It joins if training had it inside a word more often than as words of its own.
// - A word that recurs and that the patterns would cut, such as "U.S.", stays whole.
// Where "@" or "://" joins, so does the rest of its address. Without rules, each mark is a word.
class WordCutter {
 public:
  WordCutter() = default;
  explicit WordCutter(Vocabulary rules) : rules_(std::move(rules)) {}

  void Learn(const Sentence& sentence);
  // What was learned replaces earlier rules for the same patterns.
  void FinishLearning();
  const Vocabulary& rules() const { return rules_; }

  Sentence Cut(std::string_view text) const;

 private:
  Vocabulary
      rules_;  // "+" before a pattern that joins, "-" before one that cuts, "=" before a word.
  // These two are empty except in learning.
  std::map<std::string, int64_t> votes_;  // For joining at each pattern, less those against.
  Vocabulary words_;                      // Those of several pieces.
};

}  // namespace paddle_lite
