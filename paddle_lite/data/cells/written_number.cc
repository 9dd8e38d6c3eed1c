#include "paddle_lite/data/cells/written_number.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kWrittenDigits = "0123456789";

std::optional<double> WithinFloat(std::optional<double> value) {
  return value && std::abs(*value) <= std::numeric_limits<float>::max() ? value : std::nullopt;
}

// Reads digits that may be grouped, as in 1,234,567 or India's 12,34,567, and then any fraction and
// exponent. A space or an apostrophe may separate the groups too.
std::optional<double> ReadDigits(std::string_view text, char decimal_mark, char group_mark) {
  thread_local std::string plain;
  plain.clear();
  const auto take_digits = [&text] {
    const size_t count = std::min(text.find_first_not_of(kWrittenDigits), text.size());
    plain += text.substr(0, count);
    text.remove_prefix(count);
    return count;
  };
  size_t group = take_digits();
  if (!text.empty() && (text[0] == group_mark || text[0] == ' ' || text[0] == '\'')) {
    if (group == 0 || group > 3 || plain[0] == '0') return std::nullopt;
    const char mark = text[0];
    while (text.starts_with(mark)) {
      text.remove_prefix(1);
      group = take_digits();
      if (group != 3 && !(group == 2 && mark == ',')) return std::nullopt;
    }
    if (group != 3 || text.starts_with('e')) return std::nullopt;
  }
  if (text.starts_with(decimal_mark)) {
    plain += '.';
    text.remove_prefix(1);
    take_digits();
  }
  if (!text.empty() && !text.starts_with('e')) return std::nullopt;
  plain += text;
  return WithinFloat(ParseExactly<double>(plain));
}

// The signs, brackets, currency and unit on either side of a number's digits.
class NumberAffixes {
 public:
  explicit NumberAffixes(WrittenNumber& number) : number_(number) {}

  // Returns false if they are not a number's.
  bool Scan(std::string_view before, std::string_view after) {
    for (before = Trim(before); !before.empty(); before = Trim(before)) {
      if (!TakeSign(before) && !TakeOnce(before, "(", is_opened_) && !TakeCurrency(before))
        return false;
    }
    for (after = Trim(after); !after.empty(); after = Trim(after)) {
      // A trailing plus means "or more".
      if (after.starts_with('+')) return false;
      if (TakeOnce(after, ")", is_closed_) || TakeOnce(after, "%", number_.is_percent) ||
          TakeSign(after) || TakeCurrency(after))
        continue;
      if (after.find_first_of("()+-%,:") != std::string_view::npos || after[0] == '.') return false;
      number_.unit = after;
      break;
    }
    return is_opened_ == is_closed_ && !(is_opened_ && has_sign_);
  }

  bool is_negative() const { return is_opened_ || has_minus_; }

 private:
  static bool TakeOnce(std::string_view& text, std::string_view mark, bool& is_taken) {
    if (is_taken || !text.starts_with(mark)) return false;
    text.remove_prefix(mark.size());
    is_taken = true;
    return true;
  }

  bool TakeSign(std::string_view& text) {
    if (TakeOnce(text, "+", has_sign_)) return true;
    const bool is_minus = TakeOnce(text, "-", has_sign_) || TakeOnce(text, "\u2212", has_sign_) ||
                          TakeOnce(text, "\u2013", has_sign_);
    has_minus_ = has_minus_ || is_minus;
    return is_minus;
  }

  bool TakeCurrency(std::string_view& text) {
    static constexpr auto kNames = std::to_array<std::string_view>(
        {"us$", "a$",  "au$", "c$",  "ca$", "nz$", "hk$", "s$",  "r$",  "usd", "eur",
         "gbp", "jpy", "cny", "chf", "cad", "aud", "inr", "brl", "sek", "nok", "dkk",
         "pln", "czk", "kr.", "kr",  "zł",  "kč",  "rs.", "rs",  "円",  "元"});
    for (const std::string_view name : kNames) {
      const std::string_view next = text.substr(std::min(name.size(), text.size()), 1);
      if ((next.empty() || next[0] < 'a' || next[0] > 'z') && TakeOnce(text, name, has_currency_))
        return true;
    }
    utf8proc_int32_t code = 0;
    const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        std::ssize(text), &code);
    if (bytes <= 0 || utf8proc_category(code) != UTF8PROC_CATEGORY_SC) return false;
    number_.currency = code;
    return TakeOnce(text, text.substr(0, bytes), has_currency_);
  }

  WrittenNumber& number_;
  bool has_sign_ = false;
  bool has_minus_ = false;
  bool has_currency_ = false;
  bool is_opened_ = false;
  bool is_closed_ = false;
};

// Gives ASCII's digits and spaces for full-width and no-break ones. It would also turn 10² into
// 102, so a text with a superscript becomes empty.
void FoldNumber(std::string_view text, std::string& folded) {
  FoldCase(text, folded);
  for (const std::string_view raised : {"\u00b2", "\u00b3", "\u00b9", "\xE2\x81"}) {
    if (text.find(raised) != std::string_view::npos) folded.clear();
  }
  ReplaceAll(folded, "\u2019", "'");  // A curly apostrophe.
}

}  // namespace

WrittenNumber ScanNumber(std::string_view text) {
  constexpr size_t kLongestDecorated = 64;
  WrittenNumber number{.has_dot = text.find('.') != std::string_view::npos};
  const std::optional<double> plain = ParseExactly<double>(text);
  number.has_exponent = plain && text.find_first_of("eE") != std::string_view::npos;
  if (plain && (!MayHaveDotGroup(text) || number.has_exponent)) {
    number.with_point = WithinFloat(plain);
    if (!number.has_dot) number.with_comma = number.with_point;
    return number;
  }
  if (text.size() > kLongestDecorated) return {.with_point = WithinFloat(plain), .has_dot = true};

  thread_local std::string folded;
  FoldNumber(text, folded);
  const std::string_view all = folded;
  size_t start = all.find_first_of(kWrittenDigits);
  if (start == std::string_view::npos) return {};
  const size_t end = all.find_last_of(kWrittenDigits) + 1;
  // The dot of ".5" is the number's, and that of "Rs.5" is not.
  if (start > 0 && (all[start - 1] == '.' || all[start - 1] == ',') &&
      (start == 1 || all[start - 2] < 'a' || all[start - 2] > 'z'))
    --start;
  NumberAffixes affixes(number);
  if (!affixes.Scan(all.substr(0, start), all.substr(end))) return {};

  const std::string_view digits = all.substr(start, end - start);
  number.has_dot = digits.find('.') != std::string_view::npos;
  number.has_comma = digits.find(',') != std::string_view::npos;
  number.has_exponent = digits.find('e') != std::string_view::npos;
  number.ends_in_zero = digits.ends_with('0');
  number.with_point = ReadDigits(digits, '.', ',');
  number.with_comma = ReadDigits(digits, ',', '.');
  constexpr int32_t kPound = 0xA3;
  // Those who count in dollars or pounds use a comma for thousands.
  if (number.with_point && number.has_comma &&
      (number.currency == '$' || number.currency == kPound))
    number.with_comma.reset();
  for (std::optional<double>* value : {&number.with_point, &number.with_comma}) {
    if (*value && affixes.is_negative()) **value = -**value;
  }
  return number;
}

void MarkAsExact(std::string& number) {
  if (number.find('.') != std::string::npos && number.find('e') == std::string::npos)
    number += kExactEnding;
}

}  // namespace paddle_lite
