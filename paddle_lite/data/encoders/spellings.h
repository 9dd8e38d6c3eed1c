// A published model, or one with exact NameRules, may have classes that differ only in spelling.
// This finds the class that a test label most likely means, such as "Spam" for "spam".
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/data/encoders/vocabulary.h"

namespace paddle_lite {

// Looks up a vocabulary's entries while ignoring letter case, Unicode form, invisible characters,
// runs of spaces, and how a number is written.
class SpellingIndex {
 public:
  explicit SpellingIndex(const Vocabulary& vocabulary);

  // The number of the only entry that is another spelling of `word`, or Vocabulary::kUnknown.
  int32_t Find(std::string_view word) const;

 private:
  std::vector<std::pair<uint64_t, int32_t>> entries_;  // A hash and an entry's number, sorted.
};

}  // namespace paddle_lite
