#include "paddle_lite/data/word_splitter.h"

#include <utf8proc.h>

#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

enum class CharKind : uint8_t { kSpace, kLetter, kApostrophe, kMark, kIdeograph };

struct Character {
  CharKind kind;
  size_t bytes;
};

Character FirstCharacter(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &code);
  if (bytes <= 0) return {CharKind::kSpace, 1};
  const utf8proc_category_t category = utf8proc_category(code);
  CharKind kind = CharKind::kSpace;
  if (code == '\'') {
    kind = CharKind::kApostrophe;
  } else if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO) {
    const bool unspaced =
        category == UTF8PROC_CATEGORY_LO && ((code >= 0x3040 && code <= 0x9FFF) ||
                                             (code >= 0xF900 && code <= 0xFAFF) || code >= 0x20000);
    kind = unspaced ? CharKind::kIdeograph : CharKind::kLetter;
  } else if (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SO) {
    kind = CharKind::kMark;
  }
  return {kind, static_cast<size_t>(bytes)};
}

// Phones and word processors make them curly.
void StraightenApostrophes(std::string_view text, std::string& straight) {
  constexpr std::string_view kCurly = "\u2019";
  straight.clear();
  for (size_t at = 0; (at = text.find(kCurly)) != std::string_view::npos;
       text.remove_prefix(at + kCurly.size())) {
    straight.append(text.substr(0, at)) += '\'';
  }
  straight.append(text);
}

void ForEachCharNgram(std::string_view word, const TextConfig& config, std::string& token,
                      const std::function<void(std::string_view)>& body) {
  const auto continues = [](char c) { return (c & 0xC0) == 0x80; };
  token = " <";
  token += word;
  token += '>';
  for (size_t start = 1; start < token.size(); ++start) {
    if (continues(token[start])) continue;
    token[start - 1] = ' ';  // What was there has been used for the last time.
    size_t end = start;
    for (int length = 1; length <= config.max_char_ngram() && end < token.size(); ++length) {
      do {
        ++end;
      } while (end < token.size() && continues(token[end]));
      if (length >= config.min_char_ngram())
        body(std::string_view(token).substr(start - 1, end - start + 1));
    }
  }
}

// In bytes.
size_t LengthOfWord(std::string_view text, Character first) {
  size_t end = first.bytes;
  while (first.kind == CharKind::kLetter && end < text.size()) {
    const size_t next = end + (text[end] == '\'' ? 1 : 0);
    const Character letter = FirstCharacter(text.substr(next));
    if (letter.kind != CharKind::kLetter) break;
    end = next + letter.bytes;
  }
  return end;
}

void FindWords(std::string_view text, bool punctuation, std::vector<std::string_view>& words) {
  words.clear();
  while (!text.empty()) {
    const Character first = FirstCharacter(text);
    const size_t end = LengthOfWord(text, first);
    const bool is_word = first.kind == CharKind::kLetter || first.kind == CharKind::kIdeograph;
    if (is_word || (punctuation && first.kind != CharKind::kSpace))
      words.push_back(text.substr(0, end));
    text.remove_prefix(end);
  }
}

}  // namespace

std::vector<std::string_view> SplitWords(std::string_view text, bool punctuation) {
  std::vector<std::string_view> words;
  FindWords(text, punctuation, words);
  return words;
}

std::string_view TakeToken(std::string_view& text, TokensConfig::Unit unit) {
  while (!text.empty()) {
    if (text[0] == '\r' || text[0] == '\n') {
      text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
      return "\n";
    }
    const Character first = FirstCharacter(text);
    const std::string_view token =
        text.substr(0, unit == TokensConfig::WORDS ? LengthOfWord(text, first) : first.bytes);
    text.remove_prefix(token.size());
    // A vocabulary ends each token with a zero.
    if (unit == TokensConfig::WORDS ? first.kind != CharKind::kSpace : token[0] != '\0')
      return token;
  }
  return {};
}

bool NeedsSpaceBetween(std::string_view text, std::string_view token) {
  constexpr std::string_view kOpening = " \n([{-";
  constexpr std::string_view kClosing = "\n.,;:!?)]}%-";
  return !text.empty() && !token.empty() && kOpening.find(text.back()) == std::string_view::npos &&
         kClosing.find(token[0]) == std::string_view::npos &&
         FirstCharacter(token).kind != CharKind::kIdeograph;
}

void ForEachToken(std::string_view text, const TextConfig& config,
                  const std::function<void(std::string_view)>& body) {
  // Each thread keeps these, so that a warm predictor allocates nothing.
  thread_local std::string folded;
  thread_local std::string plain;
  thread_local std::string token;
  thread_local std::vector<std::string_view> words;
  if (config.fold_case()) FoldCase(text, folded);
  StraightenApostrophes(config.fold_case() ? folded : text, plain);
  FindWords(plain, config.punctuation(), words);
  token.reserve(plain.size());
  for (size_t i = 0; i < words.size(); ++i) {
    body(words[i]);
    token = words[i];
    for (size_t next = i + 1; next < std::min(words.size(), i + config.word_ngrams()); ++next) {
      token += ' ';
      token += words[next];
      body(token);
    }
    if (config.max_char_ngram() > 0) ForEachCharNgram(words[i], config, token, body);
  }
}

}  // namespace paddle_lite
