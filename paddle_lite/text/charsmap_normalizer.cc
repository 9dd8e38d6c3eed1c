// The Precompiled normalizer: SentencePiece's table of replacements, which is close to NFKC but not
// the same. The table is base64 of a 32-bit size, a double-array trie (Darts-clone) of that many
// bytes, and the replacements, each ending in a zero byte. All numbers are little-endian.

#include <utf8proc.h>

#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "base/base64.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/text_steps.h"

namespace paddle_lite::subwords {
namespace {

constexpr std::string_view kDamagedCharsmap =
    "normalizer \"Precompiled\": precompiled_charsmap is damaged";

// Where the grapheme cluster that starts at `at` ends.
size_t EndOfCluster(std::string_view text, size_t at) {
  int32_t state = 0;
  for (char32_t last = NextCharacter(text, at); at < text.size();) {
    size_t after = at;
    const char32_t next = NextCharacter(text, after);
    const bool breaks = last < 0x80 && next < 0x80
                            ? last != '\r' || next != '\n'
                            : utf8proc_grapheme_break_stateful(static_cast<int32_t>(last),
                                                               static_cast<int32_t>(next), &state);
    if (breaks) break;
    last = next;
    at = after;
  }
  return at;
}

class CharsmapNormalizer {
 public:
  explicit CharsmapNormalizer(std::string_view table) {
    uint32_t trie_size = 0;
    if (table.size() >= sizeof trie_size) std::memcpy(&trie_size, table.data(), sizeof trie_size);
    Require(trie_size > 0 && trie_size % 4 == 0 && trie_size <= table.size() - sizeof trie_size,
            "{}: its sizes do not agree", kDamagedCharsmap);
    units_.resize(trie_size / 4);
    std::memcpy(units_.data(), &table[sizeof trie_size], trie_size);
    replacements_ = table.substr(sizeof trie_size + trie_size);
    Require(IsValidUtf8(replacements_), "{}: its text is not UTF-8", kDamagedCharsmap);
  }

  // Hugging Face's tokenizers looks up a grapheme cluster of under six bytes as a whole, and other
  // text character by character. That is not quite SentencePiece's way, but it decides the ids.
  void operator()(AlignedView word, AlignedWords& out) const {
    size_t copied = 0;
    const auto replace = [&](size_t begin, size_t end) {
      const auto replacement = FindShortestPrefix(word.text.substr(begin, end - begin));
      if (!replacement) return false;
      out.Append(word.Slice(copied, begin));
      out.Append(*replacement, word.OriginOf(begin, end));
      copied = end;
      return true;
    };
    for (size_t at = 0; at < word.text.size();) {
      const size_t cluster_end = EndOfCluster(word.text, at);
      const size_t size = cluster_end - at;
      if (size > 1 && size < 6 && replace(at, cluster_end)) at = cluster_end;
      while (at < cluster_end) {
        const size_t begin = at;
        NextCharacter(word.text, at);
        replace(begin, at);
      }
    }
    out.Append(word.Slice(copied, word.text.size()));
  }

 private:
  // A unit of the trie has its byte in bits 0 to 7, a flag in bit 8 if a key ends at it, and the
  // offset to its children from bit 10 on, which bit 9 multiplies by 256. Bit 31 marks a value.
  static constexpr uint32_t kValueFlag = 1U << 31;
  static constexpr uint32_t kKeyEndFlag = 1U << 8;
  static uint32_t ChildOffset(uint32_t unit) {
    return (unit >> 10) << ((unit & 1U << 9) != 0 ? 8 : 0);
  }
  uint32_t UnitAt(uint32_t index) const {
    return index < units_.size() ? units_[index] : kValueFlag;
  }

  std::optional<std::string_view> FindShortestPrefix(std::string_view text) const {
    uint32_t children = ChildOffset(units_[0]);
    for (const char each : text) {
      const auto byte = static_cast<uint8_t>(each);
      const uint32_t unit = UnitAt(children ^ byte);
      if (byte == 0 || (unit & (kValueFlag | 0xFF)) != byte) break;
      children ^= byte ^ ChildOffset(unit);
      if ((unit & kKeyEndFlag) == 0) continue;
      const size_t start = UnitAt(children) & ~kValueFlag;
      Require(start < replacements_.size() && !IsContinuationByte(replacements_[start]),
              "{}: it points outside its text", kDamagedCharsmap);
      return &replacements_[start];
    }
    return std::nullopt;
  }

  std::vector<uint32_t> units_;
  std::string replacements_;
};

}  // namespace

TextStep MakeCharsmapNormalizer(const JsonOptions& step) {
  step.AllowOnly({"precompiled_charsmap"});
  const std::optional<std::string> table = DecodeBase64(step.Text("precompiled_charsmap"));
  if (!table) Fail("{}: it is not base64", kDamagedCharsmap);
  return CharsmapNormalizer(*table);
}

}  // namespace paddle_lite::subwords
