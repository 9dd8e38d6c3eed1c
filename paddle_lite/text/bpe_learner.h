#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "paddle_lite/text/tokenizer.h"

namespace paddle_lite {

// Learns a byte-level BPE tokenizer like GPT-2's. Id 0 is the special token <|endoftext|>, which
// the template puts before each text. Ids 1 to 256 are the bytes, so no text is unknown.
class BpeLearner {
 public:
  static constexpr int32_t kMinVocabSize = 257;

  BpeLearner();

  void Count(std::string_view text, bool lower_case);
  // Returns a tokenizer.json with at most `vocab_size` tokens. It has fewer if no pair is left that
  // occurs twice. The same texts always give the same tokenizer.
  std::string Learn(int32_t vocab_size) const;

 private:
  Tokenizer splitter_;  // It has no merges, and only cuts texts into words.
  std::unordered_map<std::string, int64_t> word_counts_;
};

}  // namespace paddle_lite
