#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/data_layer_config.pb.h"

namespace paddle_lite {

// The words of valid UTF-8 text: runs of letters, digits and combining marks, with apostrophes
// inside them. A Han or kana character is a word by itself, since those scripts use no spaces.
std::vector<std::string_view> SplitWords(std::string_view text, bool punctuation);

// Takes a language model's next token off the front of `text`: a character; or a word, a mark or a
// line break. Every line ending gives "\n". Returns nothing at the end.
std::string_view TakeToken(std::string_view& text, TokensConfig::Unit unit);
// Whether a writer would put a space before this word or mark.
bool NeedsSpaceBetween(std::string_view text, std::string_view token);

// Words, word n-grams and character n-grams are spelt so that none is mistaken for another:
// "new", "new york", and " <ne" with a space in front and < > for the word's ends.
inline bool IsWholeWord(std::string_view token) {
  return token.find(' ') == std::string_view::npos;
}

void ForEachToken(std::string_view text, const TextConfig& config,
                  const std::function<void(std::string_view)>& body);

}  // namespace paddle_lite
