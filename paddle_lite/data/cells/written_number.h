// Numbers as people write them: "1.234,5", "$1,200", "(12%)".
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace paddle_lite {

// Parses all of `text`, or gives nothing. Unlike strtod, it ignores the host's locale.
template <typename Number>
std::optional<Number> ParseExactly(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc() && result.ptr == text.data() + text.size() ? std::optional(value)
                                                                             : std::nullopt;
}

// What one cell could mean. "1,234" has both values, "1,5" one, and a word none. A value lies
// within float32's range.
struct WrittenNumber {
  std::optional<double> with_point = {};  // If the decimal mark is a point.
  std::optional<double> with_comma = {};
  bool has_dot = false;
  bool has_comma = false;
  bool has_exponent = false;
  bool ends_in_zero = false;
  bool is_percent = false;  // The value is the one that is shown: 12 for "12%".
  int32_t currency = 0;     // The code point of its sign, or 0.
  std::string unit = {};    // Any other word after it, case folded.

  bool is_number() const { return with_point || with_comma; }
  bool is_ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }
};

WrittenNumber ScanNumber(std::string_view text);

// Whether a number's text has three digits after a dot, which could be a group of thousands.
inline bool MayHaveDotGroup(std::string_view number) {
  return number.size() > 4 && number[number.size() - 4] == '.';
}

// Takes the text of a number that JSON or a host program gave as a number, and spells it so that no
// column's notation can change its value.
void MarkAsExact(std::string& number);
inline constexpr std::string_view kExactEnding = "e0";

}  // namespace paddle_lite
