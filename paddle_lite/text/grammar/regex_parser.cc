#include "paddle_lite/text/grammar/regex_parser.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"

namespace paddle_lite::grammar {
namespace {

CharSet SpaceCharacters() {
  return CharSet({{'\t', '\r'},
                  {' ', ' '},
                  {0xA0, 0xA0},
                  {0x1680, 0x1680},
                  {0x2000, 0x200A},
                  {0x2028, 0x2029},
                  {0x202F, 0x202F},
                  {0x205F, 0x205F},
                  {0x3000, 0x3000},
                  {0xFEFF, 0xFEFF}});
}

class RegexParser {
 public:
  RegexParser(std::string_view pattern, Budget& budget) : text_(pattern), budget_(budget) {}

  Regex Parse() && {
    regex_.root = ReadChoice(0);
    Expect(at_ == text_.size(), "a ( before this )");
    return std::move(regex_);
  }

 private:
  using Kind = RegexNode::Kind;
  static constexpr int kMaxDepth = 64;

  struct Flags {
    bool ignores_case = false;
    bool dot_matches_all = false;
  };

  void Expect(bool condition, std::string_view what) const {
    Require(condition, "at byte {} of the pattern: expected {}", at_, what);
  }

  bool Take(std::string_view word) {
    if (!text_.substr(at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  // Python and Rust take flags within a pattern, so pydantic's schemas can have them.
  void ReadFlags() {
    for (;;) {
      if (Take("i")) {
        flags_.ignores_case = true;
      } else if (Take("s")) {
        flags_.dot_matches_all = true;
      } else {
        return;
      }
    }
  }

  RegexNode ReadChoice(int depth) {
    Require(depth <= kMaxDepth, "a pattern's groups may be nested at most {} deep", kMaxDepth);
    RegexNode choice{Kind::kChoice};
    do {
      RegexNode sequence{Kind::kSequence};
      while (at_ < text_.size() && text_[at_] != '|' && text_[at_] != ')')
        sequence.parts.push_back(ReadQuantifier(ReadAtom(depth)));
      choice.parts.push_back(std::move(sequence));
    } while (Take("|"));
    return choice;
  }

  std::optional<uint32_t> ReadCount() {
    uint32_t count = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), count);
    Expect(error != std::errc::result_out_of_range && count != kUnbounded, "a smaller count");
    at_ = end - text_.data();
    return error == std::errc() ? std::optional(count) : std::nullopt;
  }

  // A brace that starts no count is an ordinary character.
  bool ReadBraces(RegexNode& repeat) {
    const size_t start = at_;
    if (!Take("{")) return false;
    const std::optional<uint32_t> min = ReadCount();
    const std::optional<uint32_t> max = Take(",") ? ReadCount() : min;
    if ((!min && !max) || !Take("}")) {
      at_ = start;
      return false;
    }
    repeat.min = min.value_or(0);
    repeat.max = max.value_or(kUnbounded);
    Expect(repeat.min <= repeat.max, "the smaller count first");
    return true;
  }

  RegexNode ReadQuantifier(RegexNode atom) {
    RegexNode repeat{.kind = Kind::kRepeat, .max = kUnbounded};
    if (Take("+")) {
      repeat.min = 1;
    } else if (Take("?")) {
      repeat.max = 1;
    } else if (!Take("*") && !ReadBraces(repeat)) {
      return atom;
    }
    Take("?");  // A lazy quantifier matches the same texts.
    repeat.parts.push_back(std::move(atom));
    return repeat;
  }

  RegexNode ReadAtom(int depth) {
    budget_.Spend(30);
    if (Take("^") || Take("\\A")) return {Kind::kStart};
    if (Take("$") || Take("\\Z") || Take("\\z")) return {Kind::kEnd};
    if (Take("\\b") || Take("\\B")) {
      regex_.has_word_boundary = true;
      return {.kind = Kind::kWordBoundary, .is_negated = text_[at_ - 1] == 'B'};
    }
    if (Take("(")) return ReadGroup(depth);
    if (Take("[")) return NodeOf(ReadClass());
    if (Take(".")) {
      const CharSet line_ends({{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}});
      return NodeOf(flags_.dot_matches_all ? CharSet::All() : line_ends.Complement());
    }
    RegexNode unused{Kind::kRepeat};
    Expect(
        std::string_view("*+?").find(text_[at_]) == std::string_view::npos && !ReadBraces(unused),
        "something to repeat");
    std::vector<CharRange> ranges;
    if (const auto code = ReadMember(ranges)) AddRange({*code, *code}, ranges);
    return NodeOf(CharSet(std::move(ranges)));
  }

  RegexNode ReadGroup(int depth) {
    Require(!Take("?<=") && !Take("?<!"), "a look-behind in a pattern cannot be enforced");
    const Flags outer_flags = flags_;
    const bool looks_ahead = Take("?=") || Take("?!");
    RegexNode look{.kind = Kind::kLookAhead, .is_negated = text_[at_ - 1] == '!'};
    if (!looks_ahead && (Take("?<") || Take("?P<"))) {
      at_ = std::min(text_.find('>', at_), text_.size());
      Expect(Take(">"), "> after the group's name");
    } else if (!looks_ahead && Take("?")) {
      ReadFlags();
      if (Take(")")) return {Kind::kSequence};  // The flags hold for the rest of the outer group.
      Expect(Take(":"), "one of : = ! < or the flags i and s after (?");
    }
    RegexNode group = ReadChoice(depth + 1);
    Expect(Take(")"), ")");
    flags_ = outer_flags;
    if (!looks_ahead) return group;
    look.parts.push_back(std::move(group));
    return look;
  }

  // In ECMA-262, [] and [^] are whole classes, while Python and Rust read that ] as a member. A
  // further ] that closes nothing else shows that the pattern is theirs.
  bool StartsWithBracketAsMember() const {
    if (!text_.substr(at_).starts_with(']')) return false;
    for (size_t at = at_ + 1; at < text_.size() && text_[at] != '['; ++at) {
      if (text_[at] == ']') return true;
      if (text_[at] == '\\') ++at;
    }
    return false;
  }

  CharSet ReadClass() {
    const bool is_negated = Take("^");
    std::vector<CharRange> ranges;
    for (bool is_member = StartsWithBracketAsMember(); is_member || !Take("]"); is_member = false) {
      Expect(!text_.substr(at_).starts_with("[:"), "no POSIX class, which ECMA-262 lacks");
      const std::optional<char32_t> first = ReadMember(ranges);
      if (!first) continue;
      std::optional<char32_t> last = first;
      if (!text_.substr(at_).starts_with("-]") && Take("-")) last = ReadMember(ranges);
      if (!last) ranges.push_back({'-', '-'});  // As in [a-\d].
      Expect(*first <= last.value_or(*first), "a range from low to high");
      AddRange({*first, last.value_or(*first)}, ranges);
    }
    const CharSet set(std::move(ranges));
    return is_negated ? set.Complement() : set;
  }

  void AddRange(CharRange range, std::vector<CharRange>& ranges) const {
    ranges.push_back(range);
    if (!flags_.ignores_case) return;
    Expect(range.last < 0x80, "only ASCII with the flag i");
    for (char32_t code = range.first; code <= range.last; ++code) {
      if (std::isalpha(static_cast<int>(code)) != 0) ranges.push_back({code ^ 0x20, code ^ 0x20});
    }
  }

  // Returns one character, or else adds a class such as \d to `ranges`.
  std::optional<char32_t> ReadMember(std::vector<CharRange>& ranges) {
    const bool is_escaped = Take("\\");
    Expect(at_ < text_.size(), is_escaped ? "a character after \\" : "]");
    const char32_t code = subwords::NextCharacter(text_, at_);
    if (!is_escaped || code >= 0x80 || std::isalnum(static_cast<int>(code)) == 0) return code;
    const std::optional<CharSet> set = ReadNamedClass(static_cast<char>(code | 0x20));
    if (!set) return ReadEscape(static_cast<char>(code));
    const CharSet members = code < 'a' ? set->Complement() : *set;
    budget_.Spend(members.ranges().size() * 20);
    ranges.insert(ranges.end(), members.ranges().begin(), members.ranges().end());
    return std::nullopt;
  }

  std::optional<CharSet> ReadNamedClass(char letter) {
    if (letter == 'd') return CharSet({{'0', '9'}});
    if (letter == 'w') return WordCharacters();
    if (letter == 's') return SpaceCharacters();
    if (letter != 'p') return std::nullopt;
    Expect(!flags_.ignores_case, "only ASCII with the flag i");
    const bool has_braces = Take("{");
    const size_t end = has_braces ? text_.find('}', at_) : at_ + 1;
    Expect(end <= text_.size(), "the name of a Unicode property");
    const std::string_view name = text_.substr(at_, end - at_);
    at_ = end + (has_braces ? 1 : 0);
    if (!properties_.contains(name)) {
      budget_.Spend(Budget::kSteps / 64);
      properties_[name] = CharSet::OfProperty(name);
    }
    return properties_[name];
  }

  char32_t ReadHex(size_t digits) {
    uint32_t code = 0;
    Expect(digits > 0 && digits <= 6 && at_ + digits <= text_.size(), "hexadecimal digits");
    const char* end = text_.data() + at_ + digits;
    Expect(std::from_chars(text_.data() + at_, end, code, 16).ptr == end && code <= kLastCharacter,
           "the hexadecimal number of a character");
    at_ += digits;
    return code;
  }

  char32_t ReadEscape(char letter) {
    if (const size_t place = std::string_view("btnvfr").find(letter);
        place != std::string_view::npos)
      return '\b' + place;
    if (letter == '0' && (at_ == text_.size() || std::isdigit(text_[at_] & 0xFF) == 0)) return 0;
    Require(letter != 'k' && std::isdigit(letter) == 0,
            "a back-reference in a pattern cannot be enforced");
    if (letter == 'c' && at_ < text_.size() && std::isalpha(text_[at_] & 0xFF) != 0)
      return text_[at_++] % 32;
    Expect(letter == 'x' || letter == 'u', "an escape that ECMA-262 has");
    if (Take("{")) {
      const char32_t code = ReadHex(text_.find('}', at_) - at_);
      Take("}");
      return code;
    }
    const char32_t code = ReadHex(letter == 'x' ? 2 : 4);
    const size_t after = at_;
    if (code >= kHighSurrogates && code < kLowSurrogates && Take("\\u")) {
      const char32_t low = ReadHex(4);
      if (low >= kLowSurrogates && low < kAfterSurrogates) return JoinSurrogates(code, low);
    }
    at_ = after;
    return code;
  }

  RegexNode NodeOf(const CharSet& set) {
    const auto [entry, is_new] = set_numbers_.try_emplace(set, regex_.sets.size());
    if (is_new) regex_.sets.push_back(set);
    return {.kind = Kind::kCharacter, .set = entry->second};
  }

  std::string_view text_;
  Budget& budget_;
  size_t at_ = 0;
  Flags flags_;
  Regex regex_{};
  std::map<CharSet, uint32_t> set_numbers_;
  std::map<std::string_view, CharSet> properties_;
};

}  // namespace

CharSet WordCharacters() { return CharSet({{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}); }

Regex ParseRegex(std::string_view pattern, Budget& budget) {
  constexpr size_t kMaxBytes = 65536;
  Require(pattern.size() <= kMaxBytes, "a pattern may have at most {} bytes, got {}", kMaxBytes,
          pattern.size());
  Require(IsValidUtf8(pattern), "expected a pattern in UTF-8");
  return RegexParser(pattern, budget).Parse();
}

}  // namespace paddle_lite::grammar
