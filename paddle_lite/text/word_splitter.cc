#include "paddle_lite/text/word_splitter.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

enum class CharKind : uint8_t {
  kSpace,
  kLetter,       // Or a digit.
  kCombining,    // An accent or a vowel sign. In version 1 these are letters.
  kInvisible,    // A joiner, a soft hyphen and the like. Not in version 1.
  kApostrophe,   // Punctuation that is part of a word if letters stand on both sides.
  kPunctuation,  // Or a symbol.
  kUnspaced,     // A letter of a script that has no spaces between words.
};

struct Character {
  CharKind kind;
  size_t bytes;
};

bool IsUnspacedLetter(int32_t code, utf8proc_category_t category, WordRules rules) {
  const bool is_han_or_kana =
      (code >= 0x3040 && code <= 0x9FFF) || (code >= 0xF900 && code <= 0xFAFF) || code >= 0x20000;
  if (rules == WordRules::kVersion1) return is_han_or_kana && category == UTF8PROC_CATEGORY_LO;
  constexpr std::array<std::pair<int32_t, int32_t>, 10> kOtherScripts = {{
      {0x0E00, 0x0EFF},    // Thai, Lao
      {0x1000, 0x109F},    // Myanmar
      {0x1780, 0x17FF},    // Khmer
      {0x1950, 0x1B7F},    // Tai Le, New Tai Lue, Buginese, Tai Tham, Balinese
      {0x3005, 0x303C},    // Han iteration marks and numerals
      {0xA000, 0xA48F},    // Yi
      {0xA980, 0xA9FF},    // Javanese, Myanmar extensions
      {0xAA60, 0xAADF},    // Myanmar extensions, Tai Viet
      {0xFF66, 0xFF9F},    // Half-width katakana
      {0x17000, 0x1B2FF},  // Tangut, Khitan, historic kana, Nushu
  }};
  const auto holds_code = [code](const auto& range) {
    return code >= range.first && code <= range.second;
  };
  return code >= kOtherScripts[0].first && category != UTF8PROC_CATEGORY_ND &&
         (is_han_or_kana || std::ranges::any_of(kOtherScripts, holds_code));
}

constexpr std::array<CharKind, 0x80> kAsciiKinds = [] {
  std::array<CharKind, 0x80> kinds{};  // Spaces, unless set below.
  for (char c = '!'; c <= '~'; ++c) {
    const bool is_letter =
        (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
    kinds[static_cast<unsigned char>(c)] = is_letter ? CharKind::kLetter : CharKind::kPunctuation;
  }
  kinds['\''] = CharKind::kApostrophe;
  return kinds;
}();

CharKind KindOutsideAscii(int32_t code, WordRules rules) {
  const utf8proc_category_t category = utf8proc_category(code);
  if (rules != WordRules::kVersion1) {
    if (IsInvisible(code)) return CharKind::kInvisible;
    // The curly apostrophe, Catalan's middle dot, and Hebrew's geresh and gershayim.
    if (code == 0x2019 || code == 0xB7 || code == 0x5F3 || code == 0x5F4)
      return CharKind::kApostrophe;
    if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
      return CharKind::kCombining;
  }
  if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO)
    return IsUnspacedLetter(code, category, rules) ? CharKind::kUnspaced : CharKind::kLetter;
  const bool is_punctuation = category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SO;
  return is_punctuation ? CharKind::kPunctuation : CharKind::kSpace;
}

// `text` must not be empty. Invalid UTF-8 counts as a space.
Character FirstCharacter(std::string_view text, WordRules rules) {
  if (const auto byte = static_cast<uint8_t>(text[0]); byte < kAsciiKinds.size())
    return {kAsciiKinds[byte], 1};
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &code);
  if (bytes <= 0) return {CharKind::kSpace, 1};
  return {KindOutsideAscii(code, rules), static_cast<size_t>(bytes)};
}

bool IsBlank(CharKind kind) { return kind == CharKind::kSpace || kind == CharKind::kInvisible; }

// The length in bytes of the word or the punctuation mark that starts with `first`.
size_t LengthOfWord(std::string_view text, Character first, WordRules rules) {
  size_t end = first.bytes;
  if (IsBlank(first.kind)) return end;
  const bool takes_letters = first.kind == CharKind::kLetter || first.kind == CharKind::kCombining;
  bool is_after_apostrophe = false;
  for (size_t at = end; at < text.size();) {
    const Character next = FirstCharacter(text.substr(at), rules);
    at += next.bytes;
    if (next.kind == CharKind::kCombining || (takes_letters && next.kind == CharKind::kLetter)) {
      end = at;
      is_after_apostrophe = false;
    } else if (takes_letters && next.kind == CharKind::kApostrophe && !is_after_apostrophe) {
      is_after_apostrophe = true;
    } else if (next.kind != CharKind::kInvisible) {
      break;
    }
  }
  return end;
}

void FindWords(std::string_view text, bool punctuation, WordRules rules,
               std::vector<std::string_view>& words) {
  words.clear();
  while (!text.empty()) {
    const Character first = FirstCharacter(text, rules);
    const size_t end = LengthOfWord(text, first, rules);
    const bool is_mark =
        first.kind == CharKind::kPunctuation || first.kind == CharKind::kApostrophe;
    if (!IsBlank(first.kind) && (punctuation || !is_mark)) words.push_back(text.substr(0, end));
    text.remove_prefix(end);
  }
}

// `token` is scratch memory.
void ForEachCharNgram(std::string_view word, const TextConfig& config, std::string& token,
                      const std::function<void(std::string_view)>& body) {
  const auto is_continuation_byte = [](char c) { return (c & 0xC0) == 0x80; };
  token = " <";
  token += word;
  token += '>';
  for (size_t start = 1; start < token.size(); ++start) {
    if (is_continuation_byte(token[start])) continue;
    token[start - 1] = ' ';  // The n-gram's leading space. No later n-gram needs this byte.
    size_t end = start;
    for (int length = 1; length <= config.max_char_ngram() && end < token.size(); ++length) {
      do {
        ++end;
      } while (end < token.size() && is_continuation_byte(token[end]));
      if (length >= config.min_char_ngram())
        body(std::string_view(token).substr(start - 1, end - start + 1));
    }
  }
}

}  // namespace

bool IsOfUnspacedScript(int32_t code) {
  return IsUnspacedLetter(code, utf8proc_category(code), kLatestWordRules);
}

std::string_view TakeToken(std::string_view& text, TokensConfig::Unit unit, WordRules rules) {
  while (!text.empty()) {
    if (text[0] == '\r' || text[0] == '\n') {
      text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
      return "\n";
    }
    const Character first = FirstCharacter(text, rules);
    const std::string_view token = text.substr(
        0, unit == TokensConfig::WORDS ? LengthOfWord(text, first, rules) : first.bytes);
    text.remove_prefix(token.size());
    // A zero byte cannot be a token, because a saved vocabulary ends each token with one.
    if (unit == TokensConfig::WORDS ? !IsBlank(first.kind) : token[0] != '\0') return token;
  }
  return {};
}

std::string_view NormalizeToken(std::string_view token, const TokensConfig& config,
                                WordRules rules) {
  thread_local std::string normal;  // Reused, so that a warm predictor allocates nothing.
  const bool is_cleaned = rules != WordRules::kVersion1 && config.unit() == TokensConfig::WORDS;
  if (!is_cleaned && !config.fold_case()) return token;
  // A language model writes text, and in Persian and Indic scripts joiners are part of spelling.
  Normalize(token,
            {.fold_case = config.fold_case(),
             .invisible = is_cleaned ? Invisible::kKeepJoiners : Invisible::kKeep},
            normal);
  return normal;
}

bool NeedsSpaceBetween(std::string_view text, std::string_view token, WordRules rules) {
  constexpr std::string_view kOpening = " \n([{-";
  constexpr std::string_view kClosing = "\n.,;:!?)]}%-";
  return !text.empty() && !token.empty() && kOpening.find(text.back()) == std::string_view::npos &&
         kClosing.find(token[0]) == std::string_view::npos &&
         FirstCharacter(token, rules).kind != CharKind::kUnspaced;
}

void ForEachToken(std::string_view text, const TextConfig& config, WordRules rules,
                  const std::function<void(std::string_view)>& body) {
  // Reused, so that a warm predictor allocates nothing.
  thread_local std::string normal;
  thread_local std::string straight;
  thread_local std::string token;
  thread_local std::vector<std::string_view> words;
  const bool is_cleaned = rules != WordRules::kVersion1;
  if (is_cleaned || config.fold_case()) {
    Normalize(text,
              {.fold_case = config.fold_case(),
               .invisible = is_cleaned ? Invisible::kDrop : Invisible::kKeep},
              normal);
    text = normal;
  }
  straight = text;
  ReplaceAll(straight, "\u2019", "'");  // Phones and word processors make apostrophes curly.
  FindWords(straight, config.punctuation(), rules, words);
  token.reserve(straight.size());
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
