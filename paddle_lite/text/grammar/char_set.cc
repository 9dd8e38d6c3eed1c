#include "paddle_lite/text/grammar/char_set.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "base/check.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/pattern.h"

namespace paddle_lite::grammar {
namespace {

// ECMA-262 also has long names, and names with a prefix, that PCRE2 lacks.
std::string_view ShortPropertyName(std::string_view name) {
  using Alias = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Alias, 11> kAliases = {{{"Letter", "L"},
                                               {"Lowercase_Letter", "Ll"},
                                               {"Uppercase_Letter", "Lu"},
                                               {"Mark", "M"},
                                               {"Number", "N"},
                                               {"Decimal_Number", "Nd"},
                                               {"digit", "Nd"},
                                               {"Punctuation", "P"},
                                               {"Symbol", "S"},
                                               {"Separator", "Z"},
                                               {"Control", "Cc"}}};
  for (const std::string_view prefix : {"General_Category=", "gc="}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  const auto alias = std::ranges::find(kAliases, name, &Alias::first);
  return alias == kAliases.end() ? name : alias->second;
}

// PCRE2 has Unicode's tables but does not list them, so it is asked to search all characters.
CharSet SearchForProperty(std::string_view name) {
  const subwords::Pattern runs(fmt::format("\\p{{{}}}++", name));
  std::string all;
  for (char32_t code = 0; code <= kLastCharacter; ++code) {
    if (code < kHighSurrogates || code >= kAfterSurrogates) subwords::AppendCharacter(code, all);
  }
  std::vector<CharRange> ranges;
  for (auto run = runs.Find(all, 0); run; run = runs.Find(all, run->end)) {
    size_t begin = run->begin;
    size_t end = run->end;
    ranges.push_back({subwords::NextCharacter(all, begin), subwords::PreviousCharacter(all, end)});
  }
  return CharSet(std::move(ranges));
}

}  // namespace

CharSet::CharSet(std::vector<CharRange> ranges) {
  std::ranges::sort(ranges);
  for (size_t i = 0; i < ranges.size();) {
    auto [first, last] = ranges[i];
    for (++i; i < ranges.size() && ranges[i].first <= last + 1; ++i)
      last = std::max(last, ranges[i].last);
    if (first < kHighSurrogates)
      ranges_.push_back({first, std::min<char32_t>(last, kHighSurrogates - 1)});
    if (last >= kAfterSurrogates) ranges_.push_back({std::max(first, kAfterSurrogates), last});
  }
}

CharSet CharSet::OfProperty(std::string_view name) {
  constexpr size_t kMostKept = 256;
  static std::mutex mutex;
  static std::map<std::string, CharSet, std::less<>> known;
  name = ShortPropertyName(name);
  const auto is_plain = [](char c) { return c == '_' || c == '=' || std::isalpha(c & 0xFF) != 0; };
  Require(name.size() <= 64 && std::ranges::all_of(name, is_plain),
          "expected the name of a Unicode property, got \"{:.64}\"", name);
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(name); found != known.end()) return found->second;
  if (known.size() == kMostKept) known.clear();
  return known.emplace(name, SearchForProperty(name)).first->second;
}

bool CharSet::Contains(char32_t code) const {
  const auto range = std::ranges::lower_bound(ranges_, code, {}, &CharRange::last);
  return range != ranges_.end() && range->first <= code;
}

CharSet CharSet::Complement() const {
  std::vector<CharRange> gaps;
  char32_t next = 0;
  for (const CharRange& range : ranges_) {
    if (range.first > next) gaps.push_back({next, range.first - 1});
    next = range.last + 1;
  }
  if (next <= kLastCharacter) gaps.push_back({next, kLastCharacter});
  return CharSet(std::move(gaps));
}

}  // namespace paddle_lite::grammar
