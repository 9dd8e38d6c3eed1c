// Tags that mark spans of words, such as B-PER, I-PER and O.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/name_key.h"

namespace paddle_lite {

// The ids of test tags that training did not see. Like kUnknownClass, they are never fed to a
// network.
inline constexpr int32_t kUnknownTag = -1;
inline constexpr int32_t kUnknownInsideTag = -2;  // One that continues a span.

// Rewrites a sentence's tags of IOB1, IOBES, BMES or BILOU as IOB2, with the same spans. Other tags
// stay as they are. Exact rules know neither BMES nor spellings such as b-per and B_PER.
void ConvertToIob2(std::vector<std::string>& tags, NameRules rules = NameRules::kFoldCase);

// Spells each type, such as the PER of B-PER, as the first of the tags with that type does.
void UnifyTagTypes(std::vector<std::string>& tags, NameRules rules);

struct TagSpan {
  std::string_view type;  // It lives as long as the scheme.
  int64_t first;
  int64_t end;

  bool operator==(const TagSpan&) const = default;
};

// What the tags of a vocabulary mean.
class TagScheme {
 public:
  TagScheme(std::vector<std::string> names, bool is_iob2, bool reads_bmes = true);

  // False for tags such as parts of speech.
  bool has_spans() const { return has_spans_; }
  // Whether the tags are B, M, E and S without types, as in word segmentation.
  bool is_bare_bmes() const { return is_bare_bmes_; }
  // Whether the tag is O, or marks a span.
  bool IsOfScheme(int32_t tag) const { return prefixes_[tag] != '\0'; }
  int64_t size() const { return std::ssize(names_); }
  // The tag "O", or else the first.
  int64_t outside() const { return (std::ranges::find(names_, "O") - names_.begin()) % size(); }
  const std::string& NameOf(int32_t tag) const { return names_[tag]; }

  // As seqeval and conlleval read them: an I- tag that continues nothing starts a span.
  std::vector<TagSpan> SpansOf(std::span<const int32_t> tags) const;
  // A tag for each row of logits. No span of the result starts with I- if there is a B- tag for it.
  std::vector<int32_t> Decode(std::span<const float> logits) const;

 private:
  std::vector<int32_t> Viterbi(std::span<const float> logits) const;

  std::vector<std::string> names_;
  bool is_iob2_;
  bool is_bare_bmes_ = false;
  bool has_spans_ = false;
  std::string prefixes_;           // For each tag, a letter such as B, or zero.
  std::vector<int32_t> begin_of_;  // For each I- tag, its B- tag; for any other, itself.
};

}  // namespace paddle_lite
