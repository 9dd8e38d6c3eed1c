// The built-in tokenizers of the `text` and `tokens` blocks.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "proto/data_layer_config.pb.h"

namespace paddle_lite {

// The version of the rules that cut text into words and a field into labels. A model records it,
// and keeps the rules that it was trained with.
enum class WordRules : uint8_t {
  // A word is a run of letters, digits and combining marks, with apostrophes inside it. Each Han or
  // kana character is a word by itself.
  kVersion1 = 1,
  // Invisible characters, such as joiners and soft hyphens, do not split a word. Each character of
  // Thai, Lao, Khmer, Burmese and other scripts without spaces is a word, with its combining marks.
  // Words are in Unicode's NFC form. A label field may be a Python or JSON list.
  kVersion2 = 2,
};
inline constexpr WordRules kLatestWordRules = WordRules::kVersion2;

// Whether a letter is of a script that has no spaces between words.
bool IsOfUnspacedScript(int32_t code);

// Removes a language model's next token from the front of `text`, and returns it: a character; or a
// word, a punctuation mark or a line break. Every line ending gives "\n". Empty at the end.
std::string_view TakeToken(std::string_view& text, TokensConfig::Unit unit, WordRules rules);
// The vocabulary's spelling of a token that TakeToken gave. It is valid until the thread's next
// call.
std::string_view NormalizeToken(std::string_view token, const TokensConfig& config,
                                WordRules rules);
// Whether a space belongs between `text` and a further word or punctuation mark.
bool NeedsSpaceBetween(std::string_view text, std::string_view token, WordRules rules);

// Words, word n-grams and character n-grams share a vocabulary, so their spellings differ: "new",
// "new york", and " <ne", which has a space in front and marks the word's ends with < and >.
inline bool IsWholeWord(std::string_view token) {
  return token.find(' ') == std::string_view::npos;
}

// Calls `body` with each word and n-gram of `text`, which must be valid UTF-8.
void ForEachToken(std::string_view text, const TextConfig& config, WordRules rules,
                  const std::function<void(std::string_view)>& body);

}  // namespace paddle_lite
