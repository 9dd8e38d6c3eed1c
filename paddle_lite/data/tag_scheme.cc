#include "paddle_lite/data/tag_scheme.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace paddle_lite {
namespace {

// What follows the prefix and its hyphen. Empty for any other tag.
std::string_view TypeOfTag(std::string_view tag) {
  return tag.size() > 2 && tag[1] == '-' && tag.find_first_of("BIESLUM") == 0 ? tag.substr(2) : "";
}

// Zero for a tag of no scheme.
char PrefixOfTag(std::string_view tag, bool reads_bmes) {
  if (tag == "B" || tag == "I" || tag == "O") return tag[0];
  return TypeOfTag(tag).empty() || (tag[0] == 'M' && !reads_bmes) ? '\0' : tag[0];
}

bool ContinuesSpan(char before, char prefix) {
  return (before == 'B' || before == 'I' || before == 'M') &&
         (prefix == 'I' || prefix == 'M' || prefix == 'E' || prefix == 'L');
}

// The hyphen makes a type of one letter fold its case, as the whole tag does.
std::string KeyOfTagType(std::string_view tag, NameRules rules) {
  return std::string(KeyUnder(rules, tag.substr(1)));
}

// Spells b-per as B-per, and B_PER as B-PER.
std::string WithUsualPrefix(std::string tag, NameRules rules) {
  if (rules == NameRules::kFoldCase && tag.size() > 1 && tag[0] >= 'a' && tag[0] <= 'z')
    tag[0] = static_cast<char>(tag[0] - 'a' + 'A');
  if (rules == NameRules::kFoldCase && tag == "o") tag = "O";
  if (rules != NameRules::kExact && tag.size() > 2 && tag[1] == '_') tag[1] = '-';
  return tag;
}

int32_t IndexOfLargest(std::span<const float> values) {
  return static_cast<int32_t>(std::ranges::max_element(values) - values.begin());
}

}  // namespace

void ConvertToIob2(std::vector<std::string>& tags, NameRules rules) {
  std::vector<std::string> usual;
  usual.reserve(tags.size());
  for (const std::string& tag : tags) {
    usual.push_back(WithUsualPrefix(tag, rules));
    if (PrefixOfTag(usual.back(), /*reads_bmes=*/rules != NameRules::kExact) == '\0') return;
  }
  tags = std::move(usual);
  // Going backwards leaves the tag before each one as it was written.
  for (size_t i = tags.size(); i-- > 0;) {
    if (TypeOfTag(tags[i]).empty()) continue;
    const bool continues = i > 0 && ContinuesSpan(tags[i - 1][0], tags[i][0]) &&
                           KeyOfTagType(tags[i - 1], rules) == KeyOfTagType(tags[i], rules);
    tags[i][0] = continues ? 'I' : 'B';
  }
}

void UnifyTagTypes(std::vector<std::string>& tags, NameRules rules) {
  std::map<std::string, std::string> spellings;
  for (std::string& tag : tags) {
    if (TypeOfTag(tag).empty()) continue;
    const auto first = spellings.try_emplace(KeyOfTagType(tag, rules), TypeOfTag(tag)).first;
    tag.replace(2, std::string::npos, first->second);
  }
}

TagScheme::TagScheme(std::vector<std::string> names, bool is_iob2, bool reads_bmes)
    : names_(std::move(names)), is_iob2_(is_iob2) {
  const auto is_bare = [](const std::string& tag) {
    return tag.size() == 1 && tag.find_first_of("BMIESO") == 0;
  };
  is_bare_bmes_ = reads_bmes && std::ranges::all_of(names_, is_bare) &&
                  std::ranges::count(names_, "B") > 0 && std::ranges::count(names_, "E") > 0;
  for (const std::string& tag : names_)
    prefixes_ += is_bare_bmes_ ? tag[0] : PrefixOfTag(tag, reads_bmes);
  has_spans_ = prefixes_.find('\0') == std::string::npos;
  std::map<std::string_view, int32_t> begin_tags;
  for (int32_t i = 0; has_spans_ && i < std::ssize(names_); ++i) {
    if (prefixes_[i] == 'B') begin_tags[TypeOfTag(names_[i])] = i;
  }
  begin_of_.reserve(names_.size());
  for (int32_t i = 0; i < std::ssize(names_); ++i) {
    const auto begin = begin_tags.find(TypeOfTag(names_[i]));
    begin_of_.push_back(prefixes_[i] == 'I' && begin != begin_tags.end() ? begin->second : i);
  }
}

std::vector<TagSpan> TagScheme::SpansOf(std::span<const int32_t> tags) const {
  constexpr std::string_view kUnknownType = "\n";
  std::vector<TagSpan> spans;
  char before = 'O';
  for (int64_t i = 0; has_spans_ && i < std::ssize(tags); ++i) {
    const char unknown = tags[i] == kUnknownTag ? 'B' : 'I';
    const char prefix = tags[i] >= 0 ? prefixes_[tags[i]] : unknown;
    const std::string_view type = tags[i] >= 0 ? TypeOfTag(names_[tags[i]]) : kUnknownType;
    if (ContinuesSpan(before, prefix) && type == spans.back().type) {
      ++spans.back().end;
    } else if (prefix != 'O') {
      spans.push_back({type, i, i + 1});
    }
    before = prefix;
  }
  return spans;
}

std::vector<int32_t> TagScheme::Decode(std::span<const float> logits) const {
  if (has_spans_ && is_iob2_) return Viterbi(logits);
  std::vector<int32_t> tags(logits.size() / names_.size());
  for (size_t i = 0; i < tags.size(); ++i)
    tags[i] = IndexOfLargest(logits.subspan(i * names_.size(), names_.size()));
  for (const TagSpan& span : SpansOf(tags)) tags[span.first] = begin_of_[tags[span.first]];
  return tags;
}

// An I- tag may follow only itself and its B- tag, and any other may follow all. So a step takes
// time in proportion to the number of tags, and not to its square.
std::vector<int32_t> TagScheme::Viterbi(std::span<const float> logits) const {
  const size_t count = names_.size();
  std::vector<int32_t> previous(logits.size());
  std::vector<float> scores(count);  // Of the best path that ends in each tag.
  std::vector<float> next(count);
  for (size_t at = 0; at < logits.size(); at += count, scores.swap(next)) {
    const int32_t best = IndexOfLargest(scores);
    for (int32_t tag = 0; tag < std::ssize(scores); ++tag) {
      const int32_t begin = begin_of_[tag];
      const int32_t from = begin == tag ? best : (scores[begin] > scores[tag] ? begin : tag);
      previous[at + tag] = from;
      next[tag] =
          at == 0 && begin != tag ? -INFINITY : scores[from] - scores[best] + logits[at + tag];
    }
  }
  std::vector<int32_t> tags(logits.size() / count);
  int32_t tag = IndexOfLargest(scores);
  for (size_t i = tags.size(); i-- > 0; tag = previous[i * count + tag]) tags[i] = tag;
  return tags;
}

}  // namespace paddle_lite
