// Unicode's four normal forms. utf8proc has the data, but its own normalizer keeps no offsets, and
// takes quadratic time to sort a long run of marks.

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/text_steps.h"

namespace paddle_lite::subwords {
namespace {

struct AlignedCharacter {
  int32_t code = 0;
  int combining_class = 0;  // 0 for a starter: a character that marks attach to.
  ByteRange origin;
};

void Decompose(AlignedView part, bool compatible, std::vector<AlignedCharacter>& characters) {
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (compatible ? UTF8PROC_COMPAT : 0));
  std::array<int32_t, 32> codes{};  // The longest decomposition has 18.
  for (size_t at = 0; at < part.text.size();) {
    const ByteRange origin = part.origins[at];
    const auto code = static_cast<int32_t>(NextCharacter(part.text, at));
    const auto count = utf8proc_decompose_char(code, codes.data(), codes.size(), options, nullptr);
    for (int i = 0; i < count; ++i)
      characters.push_back(
          {codes.at(i), utf8proc_get_property(codes.at(i))->combining_class, origin});
  }
}

// Sorts each run of marks by combining class. The offsets stay in place, so they never go
// backwards.
void SortMarks(std::vector<AlignedCharacter>& characters) {
  for (auto begin = characters.begin(); begin != characters.end();) {
    const auto end =
        std::ranges::find(begin, characters.end(), 0, &AlignedCharacter::combining_class);
    if (!std::ranges::is_sorted(begin, end, {}, &AlignedCharacter::combining_class)) {
      std::vector<AlignedCharacter> marks(begin, end);
      std::ranges::stable_sort(marks, {}, &AlignedCharacter::combining_class);
      for (const AlignedCharacter& mark : marks) {
        *begin = {mark.code, mark.combining_class, begin->origin};
        ++begin;
      }
    }
    begin = end == characters.end() ? end : end + 1;
  }
}

// Replaces `starter` with its composition with `next`, if they have one.
bool ComposePair(int32_t& starter, int32_t next) {
  // Nothing below U+0300 composes. utf8proc before 2.10 wrongly takes U+11A7 for a final consonant.
  if (next < 0x300 || next == 0x11A7) return false;
  std::array<int32_t, 2> pair = {starter, next};
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  if (utf8proc_normalize_utf32(pair.data(), pair.size(), options) != 1) return false;
  starter = pair[0];
  return true;
}

void Compose(std::vector<AlignedCharacter>& characters) {
  size_t kept = 0;
  AlignedCharacter* starter = nullptr;
  for (const AlignedCharacter next : characters) {
    // A mark between the two blocks them, unless its combining class is lower.
    const bool can_reach =
        starter != nullptr && (starter == &characters[kept - 1] ||
                               characters[kept - 1].combining_class < next.combining_class);
    if (can_reach && ComposePair(starter->code, next.code)) {
      characters[kept - 1].origin.end = next.origin.end;
      continue;
    }
    characters[kept] = next;
    if (next.combining_class == 0) starter = &characters[kept];
    ++kept;
  }
  characters.resize(kept);
}

}  // namespace

TextStep MakeUnicodeNormalizer(bool compatible, bool composed) {
  return [compatible, composed](AlignedView word, AlignedWords& out) {
    thread_local std::vector<AlignedCharacter> characters;
    std::string bytes;
    const auto is_ascii = [&](size_t at) { return static_cast<uint8_t>(word.text[at]) < 0x80; };
    size_t copied = 0;
    for (size_t at = 0; at < word.text.size(); ++at) {
      if (is_ascii(at)) continue;
      // ASCII is in every normal form, but the letter before a mark may compose with it.
      const size_t begin = at > copied ? at - 1 : at;
      while (at < word.text.size() && !is_ascii(at)) ++at;
      out.Append(word.Slice(copied, begin));
      copied = at;
      characters.clear();
      Decompose(word.Slice(begin, at), compatible, characters);
      SortMarks(characters);
      if (composed) Compose(characters);
      for (const AlignedCharacter& character : characters) {
        bytes.clear();
        AppendCharacter(character.code, bytes);
        out.Append(bytes, character.origin);
      }
    }
    out.Append(word.Slice(copied, word.text.size()));
  };
}

}  // namespace paddle_lite::subwords
