#include "paddle_lite/data/sentence.h"

#include "paddle_lite/data/encoders/field_parser.h"
#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// "[1]" and "(2)" are more likely text than lists.
std::optional<std::vector<std::string>> ParseListOfWords(std::string_view field) {
  field = Trim(field);
  if (!field.starts_with("[\"") && !field.starts_with("['") && field != "[]") return std::nullopt;
  return ParseListLiteral(field);
}

}  // namespace

bool Sentence::IsList(std::string_view field) {
  return field.starts_with(kListMark) || ParseListOfWords(field).has_value();
}

Sentence Sentence::Of(std::string_view field) {
  if (field.starts_with(kListMark)) return OfWords(SplitList(field, kListMark));
  if (const auto items = ParseListOfWords(field)) return OfWords(*items);
  Sentence sentence{std::string(field)};
  for (std::string_view rest = field; !rest.empty();) {
    std::string_view word = TakeToken(rest, TokensConfig::WORDS, kLatestWordRules);
    while (!word.empty() && word != "\n") {
      size_t length = 1;
      while (length < word.size() && word[length] != '\'' && !word.substr(length).starts_with("’"))
        ++length;
      const auto begin = static_cast<size_t>(word.data() - field.data());
      sentence.words.push_back({begin, begin + length});
      word.remove_prefix(length);
    }
  }
  return sentence;
}

Sentence Sentence::OfWords(std::span<const std::string> words) {
  Sentence sentence;
  sentence.words.reserve(words.size());
  for (const std::string& word : words) {
    if (!sentence.words.empty()) sentence.text += ' ';
    sentence.words.push_back({sentence.text.size(), sentence.text.size() + word.size()});
    sentence.text += word;
  }
  return sentence;
}

Sentence Sentence::Locate(std::span<const std::string> words, std::string_view text) {
  Sentence sentence{std::string(text)};
  size_t end = 0;
  for (const std::string& word : words) {
    const size_t begin = text.find(word, end);
    if (begin == std::string_view::npos) return OfWords(words);  // It was written with escapes.
    end = begin + word.size();
    sentence.words.push_back({begin, end});
  }
  return sentence;
}

std::string Sentence::ToField(int64_t first, int64_t end) const {
  std::string field;
  for (int64_t word = first; word < end; ++word) (field += kListMark) += (*this)[word];
  return field;
}

}  // namespace paddle_lite
