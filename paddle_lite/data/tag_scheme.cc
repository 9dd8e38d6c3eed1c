#include "paddle_lite/data/tag_scheme.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace paddle_lite {
namespace {

struct TagParts {
  explicit TagParts(std::string_view tag) {
    const bool has_type = tag.size() > 2 && tag[1] == '-' && tag.find_first_of("BIESLU") == 0;
    if (has_type || tag == "B" || tag == "I" || tag == "O") prefix = tag[0];
    if (has_type) type = tag.substr(2);
  }

  bool is_in_span() const { return prefix != 'O' && prefix != '\0'; }
  bool Continues(const TagParts& before) const {
    return (prefix == 'I' || prefix == 'E' || prefix == 'L') &&
           (before.prefix == 'B' || before.prefix == 'I') && type == before.type;
  }

  char prefix = '\0';  // Zero for a tag of no scheme.
  std::string_view type;
};

bool AreOfScheme(const std::vector<std::string>& tags) {
  return std::ranges::all_of(tags,
                             [](const std::string& tag) { return TagParts(tag).prefix != '\0'; });
}

int32_t IndexOfLargest(std::span<const float> values) {
  return static_cast<int32_t>(std::ranges::max_element(values) - values.begin());
}

}  // namespace

void ConvertToIob2(std::vector<std::string>& tags) {
  if (!AreOfScheme(tags)) return;
  // Going backwards leaves the tag before each one as it was written.
  for (size_t i = tags.size(); i-- > 0;) {
    const TagParts tag(tags[i]);
    if (!tag.type.empty()) tags[i][0] = i > 0 && tag.Continues(TagParts(tags[i - 1])) ? 'I' : 'B';
  }
}

TagScheme::TagScheme(std::vector<std::string> names, bool is_iob2)
    : names_(std::move(names)), is_iob2_(is_iob2), has_spans_(AreOfScheme(names_)) {
  std::map<std::string_view, int32_t> begin_tags;
  for (int32_t i = 0; has_spans_ && i < std::ssize(names_); ++i) {
    if (const TagParts tag(names_[i]); tag.prefix == 'B') begin_tags[tag.type] = i;
  }
  begin_of_.reserve(names_.size());
  for (int32_t i = 0; i < std::ssize(names_); ++i) {
    const TagParts tag(names_[i]);
    begin_of_.push_back(tag.prefix == 'I' && begin_tags.contains(tag.type) ? begin_tags[tag.type]
                                                                           : i);
  }
}

std::vector<TagSpan> TagScheme::SpansOf(std::span<const int32_t> tags) const {
  std::vector<TagSpan> spans;
  TagParts before("O");
  for (int64_t i = 0; has_spans_ && i < std::ssize(tags); ++i) {
    const std::string_view unknown = tags[i] == kUnknownTag ? "B-\n" : "I-\n";
    const TagParts tag(tags[i] >= 0 ? names_[tags[i]] : unknown);
    if (tag.Continues(before)) {
      ++spans.back().end;
    } else if (tag.is_in_span()) {
      spans.push_back({tag.type, i, i + 1});
    }
    before = tag;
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
