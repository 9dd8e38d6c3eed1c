#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/data/encoders/vocabulary.h"
#include "paddle_lite/data/name_key.h"
#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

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
