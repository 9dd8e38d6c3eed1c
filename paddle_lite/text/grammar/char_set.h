#pragma once

#include <compare>
#include <string_view>
#include <vector>

namespace paddle_lite::grammar {

inline constexpr char32_t kLastCharacter = 0x10FFFF;
inline constexpr char32_t kHighSurrogates = 0xD800;
inline constexpr char32_t kLowSurrogates = 0xDC00;
inline constexpr char32_t kAfterSurrogates = 0xE000;

inline char32_t JoinSurrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - kHighSurrogates) << 10) + (low - kLowSurrogates);
}

struct CharRange {
  char32_t first;
  char32_t last;

  auto operator<=>(const CharRange&) const = default;
};

// A set of Unicode characters. It never has a surrogate, which UTF-8 cannot spell.
class CharSet {
 public:
  CharSet() = default;
  // The ranges may overlap, and come in any order.
  explicit CharSet(std::vector<CharRange> ranges);
  static CharSet All() { return CharSet({{0, kLastCharacter}}); }
  // What stands in the braces of \p{...}: a general category, a script or a binary property.
  static CharSet OfProperty(std::string_view name);

  // They are in order, and do not touch.
  const std::vector<CharRange>& ranges() const { return ranges_; }
  bool Contains(char32_t code) const;
  CharSet Complement() const;

  auto operator<=>(const CharSet&) const = default;

 private:
  std::vector<CharRange> ranges_;
};

}  // namespace paddle_lite::grammar
