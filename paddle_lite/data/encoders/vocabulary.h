#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/data/name_key.h"
#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/io/tensor.h"

namespace paddle_lite {

// Maps strings to consecutive numbers from 0. It is built by counting strings, and then keeping the
// most frequent ones.
class Vocabulary {
 public:
  static constexpr int32_t kUnknown = -1;

  Vocabulary() = default;
  // Loads what ToTensor gave. Trained weights depend on these strings' numbers, so further counting
  // only adds strings after them.
  explicit Vocabulary(const Tensor& tensor);

  // Counts occurrences, and returns the string's present number. To bound memory, the rarer half
  // is dropped whenever there are four times `max_size` strings, so the counts of rare strings are
  // approximate.
  int32_t Count(std::string_view word, int64_t max_size, int64_t times = 1);
  // Gives the counts of each group of strings to its commonest, or to the one that was loaded.
  // `groups` has a number below size() for each string.
  void MergeCounts(std::span<const int32_t> groups);
  // Drops rare strings, and renumbers the rest by falling frequency. Ties are in the byte order of
  // the strings, or of what `sort_key` gives for their numbers.
  void KeepCommonest(int64_t min_count, int64_t max_size,
                     const std::function<std::string_view(int32_t)>& sort_key = {});

  int32_t size() const { return static_cast<int32_t>(ends_.size()); }
  int32_t Find(std::string_view word) const { return slots_[FindSlot(word)]; }
  std::string_view operator[](int32_t number) const {
    const size_t start = number == 0 ? 0 : ends_[number - 1] + 1;
    return std::string_view(text_).substr(start, ends_[number] - start);
  }

  // U8: the strings in order, each followed by a zero. It views this vocabulary.
  Tensor ToTensor() const { return {ElementType::kU8, {std::ssize(text_)}, text_.data()}; }

 private:
  size_t FindSlot(std::string_view word) const;
  void Append(std::string_view word);

  // One block of text and an open-addressing hash table take a third of the memory and time of a
  // map.
  std::string text_;
  std::vector<size_t> ends_;  // Where each string ends in `text_`.
  std::vector<int64_t> counts_;
  std::vector<int32_t> slots_ = std::vector<int32_t>(16, kUnknown);
  int32_t loaded_ = 0;  // How many of the first strings keep their numbers.
};

// This must never change, because saved models that use `buckets` depend on it.
uint64_t HashWord(std::string_view word);

inline bool IsNameRulesTensor(std::string_view name) { return name.ends_with(".name_rules"); }

// The keys of some spellings.
struct SpellingGroups {
  SpellingGroups(const Vocabulary& spellings, NameRules rules);

  Vocabulary keys;              // Numbered in the order of their first spellings.
  std::vector<int32_t> key_of;  // For each spelling.
  std::vector<int32_t> firsts;  // The first spelling of each key.
};

// A vocabulary in which all the spellings of a name have one number. It counts spellings, and then
// keeps the commonest of each name, which is what answers show.
class NameVocabulary {
 public:
  NameRules rules() const { return rules_; }
  void set_rules(NameRules rules) { rules_ = rules; }
  // Whether two names that differ only by case are an error, since they may be different ids.
  bool holds_ids() const { return holds_ids_; }
  void set_holds_ids(bool holds_ids) { holds_ids_ = holds_ids; }

  // After changing them, call KeepCommonest or IndexKeys.
  Vocabulary& spellings() { return spellings_; }
  const Vocabulary& spellings() const { return spellings_; }

  // Groups any spellings by this vocabulary's rules, and checks them as ids if it holds ids.
  SpellingGroups CheckAndGroup(const Vocabulary& words, const ColumnRef& column) const;
  // Merges the spellings of each name, and then does as Vocabulary::KeepCommonest.
  void KeepCommonest(int64_t min_count, int64_t max_size, const ColumnRef& column);
  void IndexKeys();

  // The number of the entry with the name's key. Failing that, a decimal fraction matches the only
  // entry of the same value, as "2.5" does "2.50". Vocabulary::kUnknown if there is neither.
  int32_t Find(std::string_view name) const;

  // Exact rules are not recorded, so that a model of an earlier release is saved as it was.
  void SaveRules(const std::string& prefix, NamedTensors& tensors) const;
  void LoadRules(const std::string& prefix, const Safetensors& file, bool is_hashed);

 private:
  Vocabulary spellings_;
  NameRules rules_ = NameRules::kExact;
  bool holds_ids_ = false;
  // A hash and a number for each entry that is not spelled as its own key, sorted.
  std::vector<std::pair<uint64_t, int32_t>> respelled_;
};

}  // namespace paddle_lite
