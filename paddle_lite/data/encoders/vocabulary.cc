#include "paddle_lite/data/encoders/vocabulary.h"

#include <xxhash.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/check.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/rows/line_reader.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kNameRulesSuffix = "name_rules";

// The key, but a fraction such as "2,50" as "2.5". The thread's next call reuses the memory.
std::string_view WithShortestFraction(std::string_view key) {
  constexpr std::string_view kDecimalDigits = "0123456789";
  const size_t sign = key.starts_with('-') ? 1 : 0;
  const size_t mark = key.find_first_not_of(kDecimalDigits, sign);
  if (mark == sign || key.find_first_of(".,") != mark || mark == std::string_view::npos ||
      key.find_first_not_of(kDecimalDigits, mark + 1) != std::string_view::npos ||
      (key[mark] == ',' && key.size() - mark == 4))  // "1,500" may be a whole number.
    return key;
  thread_local std::string shortest;
  shortest = key.substr(0, key.find_last_not_of('0') + 1);
  shortest[mark] = '.';
  return shortest;
}

}  // namespace

uint64_t HashWord(std::string_view word) { return XXH3_64bits(word.data(), word.size()); }

Vocabulary::Vocabulary(const Tensor& tensor) {
  std::string_view text(tensor.data, tensor.bytes());
  Require(tensor.type == ElementType::kU8 && (text.empty() || text.back() == '\0'),
          "expected a vocabulary of U8 strings that each end in a zero");
  for (size_t end = 0; !text.empty(); text.remove_prefix(end + 1)) {
    end = text.find('\0');
    Append(text.substr(0, end));
  }
  loaded_ = size();
}

size_t Vocabulary::FindSlot(std::string_view word) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = HashWord(word) & mask;
  while (slots_[slot] != kUnknown && (*this)[slots_[slot]] != word) slot = (slot + 1) & mask;
  return slot;
}

void Vocabulary::Append(std::string_view word) {
  Require(size() < INT32_MAX / 2, "a vocabulary may have at most {} entries", INT32_MAX / 2);
  slots_[FindSlot(word)] = size();
  text_ += word;
  ends_.push_back(text_.size());
  text_ += '\0';
  if (2 * ends_.size() < slots_.size()) return;
  slots_.assign(2 * slots_.size(), kUnknown);
  for (int32_t number = 0; number < size(); ++number) slots_[FindSlot((*this)[number])] = number;
}

int32_t Vocabulary::Count(std::string_view word, int64_t max_size, int64_t times) {
  counts_.resize(size());
  if (const int32_t number = Find(word); number != kUnknown) {
    counts_[number] += times;
    return number;
  }
  constexpr int64_t kAlwaysCounted = 100'000;
  if (size() - loaded_ >= std::max(4 * max_size, kAlwaysCounted))
    KeepCommonest(1, (size() + loaded_) / 2);
  Append(word);
  counts_.push_back(times);
  return size() - 1;
}

void Vocabulary::MergeCounts(std::span<const int32_t> groups) {
  counts_.resize(size());
  std::vector<int32_t> heirs(size(), kUnknown);
  for (int32_t number = 0; number < size(); ++number) {
    int32_t& heir = heirs[groups[number]];
    if (heir == kUnknown || (heir >= loaded_ && counts_[number] > counts_[heir])) heir = number;
  }
  for (int32_t number = 0; number < size(); ++number) {
    if (const int32_t heir = heirs[groups[number]]; heir != number)
      counts_[heir] += std::exchange(counts_[number], 0);
  }
}

void Vocabulary::KeepCommonest(int64_t min_count, int64_t max_size,
                               const std::function<std::string_view(int32_t)>& sort_key) {
  if (size() == loaded_) return;
  std::vector<int32_t> order;
  for (int32_t number = 0; number < size(); ++number) {
    if (number < loaded_ || counts_[number] >= min_count) order.push_back(number);
  }
  std::ranges::sort(std::span(order).subspan(loaded_), {}, [&](int32_t number) {
    return std::pair(-counts_[number], sort_key ? sort_key(number) : (*this)[number]);
  });
  order.resize(std::clamp<int64_t>(max_size, loaded_, std::ssize(order)));
  Vocabulary kept;
  kept.loaded_ = loaded_;
  for (const int32_t number : order) {
    kept.Append((*this)[number]);
    kept.counts_.push_back(counts_[number]);
  }
  *this = std::move(kept);
}

SpellingGroups::SpellingGroups(const Vocabulary& spellings, NameRules rules) {
  key_of.reserve(spellings.size());
  for (int32_t number = 0; number < spellings.size(); ++number) {
    key_of.push_back(keys.Count(KeyUnder(rules, spellings[number]), INT32_MAX));
    if (key_of.back() == std::ssize(firsts)) firsts.push_back(number);
  }
}

SpellingGroups NameVocabulary::CheckAndGroup(const Vocabulary& words,
                                             const ColumnRef& column) const {
  SpellingGroups groups(words, rules_);
  for (int32_t number = 0; holds_ids_ && number < words.size(); ++number) {
    const std::string_view word = words[number];
    const std::string_view first = words[groups.firsts[groups.key_of[number]]];
    if (word == first || NameKey(word, /*keep_case=*/true) == NameKey(first, /*keep_case=*/true))
      continue;
    Fail(
        "{}: the ids \"{:.60}\" and \"{:.60}\" differ only by case or a final period. If they are "
        "different, set {}; if they are the same, set `keep_case: false`",
        column.Describe(), first, word, ReadingOption("keep_case: true"));
  }
  return groups;
}

void NameVocabulary::KeepCommonest(int64_t min_count, int64_t max_size, const ColumnRef& column) {
  if (rules_ == NameRules::kExact) return spellings_.KeepCommonest(min_count, max_size);
  const SpellingGroups groups = CheckAndGroup(spellings_, column);
  spellings_.MergeCounts(groups.key_of);
  // Ties go by the keys, so that the same data in other spellings trains the same weights.
  spellings_.KeepCommonest(min_count, max_size,
                           [&](int32_t number) { return groups.keys[groups.key_of[number]]; });
  IndexKeys();
}

void NameVocabulary::IndexKeys() {
  respelled_.clear();
  for (int32_t number = 0; rules_ != NameRules::kExact && number < spellings_.size(); ++number) {
    const std::string_view key = WithShortestFraction(KeyUnder(rules_, spellings_[number]));
    if (key != spellings_[number]) respelled_.emplace_back(HashWord(key), number);
  }
  std::ranges::sort(respelled_);
}

int32_t NameVocabulary::Find(std::string_view name) const {
  const int32_t exact = spellings_.Find(name);
  if (exact != Vocabulary::kUnknown || rules_ == NameRules::kExact) return exact;
  const std::string_view key = KeyUnder(rules_, name);
  if (const int32_t number = spellings_.Find(key); number != Vocabulary::kUnknown) return number;
  const uint64_t key_hash = HashWord(key);
  const std::string_view shortest = WithShortestFraction(key);
  const int32_t plain = spellings_.Find(shortest);
  const auto others = std::ranges::equal_range(respelled_, HashWord(shortest), {},
                                               &std::pair<uint64_t, int32_t>::first);
  if (plain == Vocabulary::kUnknown && others.size() == 1) return others.front().second;
  for (const auto& [hash, number] : others) {
    if (HashWord(KeyUnder(rules_, spellings_[number])) == key_hash) return number;
  }
  return others.empty() ? plain : Vocabulary::kUnknown;
}

void NameVocabulary::SaveRules(const std::string& prefix, NamedTensors& tensors) const {
  if (rules_ == NameRules::kExact) return;
  tensors.emplace_back(prefix + std::string(kNameRulesSuffix),
                       Tensor{ElementType::kU8, {1}, reinterpret_cast<const char*>(&rules_)});
}

void NameVocabulary::LoadRules(const std::string& prefix, const Safetensors& file, bool is_hashed) {
  auto found = file.tensors.find(prefix + std::string(kNameRulesSuffix));
  if (found == file.tensors.end() && is_hashed) {
    // A hashed layer may have been renamed since the file was saved.
    found = std::ranges::find_if(file.tensors, [&](const auto& named) {
      const std::string& name = named.first;
      return IsNameRulesTensor(name) &&
             !file.tensors.contains(name.substr(0, name.size() - kNameRulesSuffix.size()) +
                                    "vocabulary");
    });
  }
  rules_ = NameRules::kExact;
  if (found == file.tensors.end()) return;
  constexpr auto kLast = static_cast<int32_t>(NameRules::kFoldCase);
  rules_ = static_cast<NameRules>(ReadRulesVersion(found->first, found->second, kLast));
}

}  // namespace paddle_lite
