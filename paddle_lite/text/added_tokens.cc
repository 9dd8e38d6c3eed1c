#include "paddle_lite/text/added_tokens.h"

#include <algorithm>

#include "paddle_lite/text/characters.h"

namespace paddle_lite::subwords {
namespace {

bool IsWordCharacter(char32_t code) {
  const char category = MajorCategory(code);
  return category == 'L' || category == 'M' || category == 'N' || code == '_';
}

bool StandsAlone(std::string_view text, size_t begin, size_t end) {
  return (begin == 0 || !IsWordCharacter(PreviousCharacter(text, begin))) &&
         (end == text.size() || !IsWordCharacter(NextCharacter(text, end)));
}

bool LiesWithin(ByteRange part, std::span<const ByteRange> ranges) {
  const auto range = std::ranges::lower_bound(ranges, part.end, {}, &ByteRange::end);
  return range != ranges.end() && range->begin <= part.begin;
}

}  // namespace

AddedToken::AddedToken(const JsonOptions& options)
    : content(options.Text("content")),
      special(options.Flag("special", false)),
      normalized(options.Flag("normalized", !special)),
      single_word(options.Flag("single_word", false)),
      lstrip(options.Flag("lstrip", false)),
      rstrip(options.Flag("rstrip", false)) {
  options.AllowOnly(
      {"id", "content", "special", "normalized", "single_word", "lstrip", "rstrip", "__type"});
}

Json AddedToken::ToJson() const {
  return {{"id", id},
          {"content", content},
          {"special", special},
          {"normalized", normalized},
          {"single_word", single_word},
          {"lstrip", lstrip},
          {"rstrip", rstrip}};
}

void AddedTokenFinder::Add(std::string_view spelling, const AddedToken& token) {
  if (spelling.empty()) return;
  spellings_.Add(spelling, static_cast<int32_t>(tokens_.size()));
  tokens_.push_back(&token);
  first_bytes_.set(static_cast<uint8_t>(spelling[0]));
  has_ordinary_ = has_ordinary_ || !token.special;
}

std::optional<AddedTokenFinder::Match> AddedTokenFinder::Find(
    AlignedView aligned, size_t from, bool finds_special,
    std::span<const ByteRange> control_ranges) const {
  if (!finds_special && control_ranges.empty() && !has_ordinary_) return std::nullopt;
  const std::string_view text = aligned.text;
  for (size_t at = from; at < text.size(); ++at) {
    if (!first_bytes_[static_cast<uint8_t>(text[at])]) continue;
    const AddedToken* token = nullptr;
    size_t end = at;
    spellings_.ForEachPrefix({}, text.substr(at), [&](int32_t index, size_t length) {
      token = tokens_[index];
      end = at + length;
    });
    if (token == nullptr) continue;
    const bool counts =
        !token->special || finds_special || LiesWithin(aligned.OriginOf(at, end), control_ranges);
    if (!counts || (token->single_word && !StandsAlone(text, at, end))) {
      at = end - 1;
      continue;
    }
    return Match{token->id,
                 token->lstrip ? from + SkipWhiteSpaceBack(text.substr(from), at - from) : at,
                 token->rstrip ? SkipWhiteSpace(text, end) : end};
  }
  return std::nullopt;
}

}  // namespace paddle_lite::subwords
