// Labels and categories are compared exactly. This finds those that probably mean the same, such as
// "Spam" and "spam", or "1" and "1.0".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/data/encoders/vocabulary.h"

namespace paddle_lite {

// Looks up a vocabulary's entries while ignoring letter case, Unicode form, invisible characters,
// runs of spaces, and how a number is written. It views the vocabulary.
class SpellingIndex {
 public:
  explicit SpellingIndex(const Vocabulary& vocabulary);

  // The number of the only entry that is another spelling of `word`, or Vocabulary::kUnknown.
  int32_t Find(std::string_view word) const;
  // A warning that names a pair of entries which differ only in spelling, if there is one.
  std::optional<std::string> DescribeDuplicates() const;

 private:
  const Vocabulary& vocabulary_;
  std::vector<std::pair<uint64_t, int32_t>> entries_;  // A hash and an entry's number, sorted.
};

}  // namespace paddle_lite
