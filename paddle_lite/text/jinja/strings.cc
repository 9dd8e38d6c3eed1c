#include "paddle_lite/text/jinja/strings.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "base/check.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/jinja/operators.h"
#include "paddle_lite/text/jinja/printing.h"
#include "paddle_lite/text/jinja/step_limit.h"

namespace paddle_lite::jinja {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Where the characters from `at` on stop being white space, or else stop being anything else.
size_t SkipCharacters(std::string_view text, size_t at, bool are_spaces) {
  const size_t start = at;
  for (size_t next = at; at < text.size(); at = next) {
    if (IsSpace(subwords::NextCharacter(text, next)) != are_spaces) break;
  }
  SpendOnBytes(4 * (at - start));
  return at;
}

Value Reversed(const Value& text) {
  return text.is_none() ? text : GetSlice(text, Value::None(), Value::None(), Value::Integer(-1));
}

}  // namespace

bool IsSpace(char32_t code) {
  return subwords::IsWhiteSpace(code) || (code >= 0x1C && code <= 0x1F);
}

size_t FindText(std::string_view text, std::string_view needle, size_t from) {
  if (needle.empty()) return from;
  if (needle.size() > text.size() - from) return kNowhere;
  const auto* found = static_cast<const char*>(
      memmem(text.data() + from, text.size() - from, needle.data(), needle.size()));
  const size_t at = found == nullptr ? kNowhere : found - text.data();
  SpendOnBytes(std::min(at, text.size()) - from + needle.size());
  return at;
}

size_t FindLastText(std::string_view text, std::string_view needle) {
  SpendOnBytes(text.size() + needle.size());
  const size_t at = FindText(std::string(text.rbegin(), text.rend()),
                             std::string(needle.rbegin(), needle.rend()));
  return at == kNowhere ? at : text.size() - at - needle.size();
}

TracedText ReplaceCharacters(const TracedText& text,
                             const std::function<std::string(char32_t)>& replace) {
  SpendOnBytes(8 * text.size());
  TracedText result;
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const std::string other = replace(subwords::NextCharacter(text.view(), at));
    if (other.empty()) continue;
    result.Append(text, copied, begin);
    result.Append(other, text.OriginAt(begin));
    copied = at;
  }
  result.Append(text, copied);
  return result;
}

Value EscapeHtml(const Value& value) {
  if (value.is_markup()) return value;
  return Value::Markup(ReplaceCharacters(ToText(value), [](char32_t code) -> std::string {
    if (code == '&') return "&amp;";
    if (code == '<' || code == '>') return code == '<' ? "&lt;" : "&gt;";
    if (code == '"' || code == '\'') return code == '"' ? "&#34;" : "&#39;";
    return "";
  }));
}

TracedText ChangeCase(const TracedText& text, Case wanted) {
  bool is_capital = wanted != Case::kLower;
  return ReplaceCharacters(text, [&](char32_t code) {
    const int32_t upper = utf8proc_toupper(static_cast<int32_t>(code));
    const int32_t lower = utf8proc_tolower(static_cast<int32_t>(code));
    const auto changed = static_cast<char32_t>(is_capital ? upper : lower);
    std::string other;
    if (is_capital && code == U'ß') {
      other = wanted == Case::kUpper ? "SS" : "Ss";
    } else if (changed != code) {
      subwords::AppendCharacter(changed, other);
    }
    if (wanted == Case::kCapitalized) is_capital = false;
    if (wanted == Case::kTitle) is_capital = upper == lower;
    if (wanted == Case::kWordTitle)
      is_capital = IsSpace(code) || std::u32string_view(U"-({[<").find(code) != kNowhere;
    return other;
  });
}

TracedText Strip(const TracedText& text, const Value& characters, bool at_start, bool at_end) {
  const std::string_view all = text.view();
  const auto is_stripped = [&](size_t begin, size_t end) {
    Spend(1);
    if (characters.is_none()) return IsSpace(subwords::NextCharacter(all, begin));
    return FindText(characters.view(), all.substr(begin, end - begin)) != kNowhere;
  };
  size_t begin = 0;
  size_t end = all.size();
  for (size_t next = begin; at_start && begin < end; begin = next) {
    subwords::NextCharacter(all, next);
    if (!is_stripped(begin, next)) break;
  }
  for (size_t last = end; at_end && begin < end; end = last) {
    subwords::PreviousCharacter(all, last);
    if (!is_stripped(last, end)) break;
  }
  return text.Slice(begin, end);
}

List Split(const TracedText& text, const Value& separator, int64_t count) {
  const std::string_view all = text.view();
  List parts;
  size_t at = 0;
  if (separator.is_none()) {
    while ((at = SkipCharacters(all, at, /*are_spaces=*/true)) < all.size()) {
      const size_t end =
          std::ssize(parts) == count ? all.size() : SkipCharacters(all, at, /*are_spaces=*/false);
      parts.emplace_back(text.Slice(std::exchange(at, end), end));
    }
    return parts;
  }
  Require(!separator.view().empty(), "the separator is empty");
  while (std::ssize(parts) != count) {
    const size_t end = FindText(all, separator.view(), at);
    if (end == kNowhere) break;
    parts.emplace_back(text.Slice(std::exchange(at, end + separator.view().size()), end));
  }
  parts.emplace_back(text.Slice(at));
  return parts;
}

List SplitFromEnd(const TracedText& text, const Value& separator, int64_t count) {
  List parts = Split(Reversed(text).text(), Reversed(separator), count);
  std::ranges::reverse(parts);
  for (Value& part : parts) part = Reversed(part);
  return parts;
}

List SplitLines(const TracedText& text, bool keeps_ends) {
  constexpr std::u32string_view kBreaks = U"\n\r\v\f\x1C\x1D\x1E\x85\u2028\u2029";
  SpendOnBytes(4 * text.size());
  List lines;
  size_t begin = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t end = at;
    if (kBreaks.find(subwords::NextCharacter(text.view(), at)) == kNowhere) continue;
    if (text.view().substr(end).starts_with("\r\n")) ++at;
    lines.emplace_back(text.Slice(std::exchange(begin, at), keeps_ends ? at : end));
  }
  if (begin < text.size()) lines.emplace_back(text.Slice(begin));
  return lines;
}

TracedText Join(const List& items, const TracedText& separator) {
  Spend(items.size());
  TracedText text;
  for (const Value& item : items) {
    if (&item != items.data()) text.Append(separator);
    AppendText(item, text);
  }
  return text;
}

TracedText Replace(const TracedText& text, const Value& old, const TracedText& with,
                   int64_t count) {
  if (!old.view().empty()) return Join(Split(text, old, count), with);
  TracedText result;
  const Value characters = Iterate(text);
  for (const Value& character : characters.items()) {
    if (count != 0) result.Append(with);
    if (count > 0) --count;
    result.Append(character.text());
  }
  if (count != 0) result.Append(with);
  return result;
}

TracedText FormatWithPercent(const TracedText& format, const List& values) {
  const std::string_view all = format.view();
  TracedText result;
  size_t used = 0;
  size_t copied = 0;
  for (size_t at = 0; (at = FindText(all, "%", copied)) != kNowhere; copied = at + 2) {
    result.Append(format, copied, at);
    const char letter = at + 1 < all.size() ? all[at + 1] : ' ';
    if (letter == '%') {
      result.Append(format, at, at + 1);
      continue;
    }
    Require(letter == 's' || letter == 'r' || letter == 'd',
            "only the formats %s, %r and %d are supported");
    Require(used < values.size(), "the format has more places than there are values");
    const Value& value = values[used++];
    result.Append(letter == 's' ? ToText(value)
                                : ToRepr(letter == 'd' ? Value::Integer(value.integer()) : value));
  }
  Require(used == values.size(), "the format has fewer places than there are values");
  result.Append(format, copied);
  return result;
}

TracedText FormatWithBraces(const TracedText& format, const Arguments& arguments) {
  const std::string_view all = format.view();
  SpendOnBytes(4 * all.size());
  TracedText result;
  size_t next_position = 0;
  size_t copied = 0;
  for (size_t at = 0; (at = all.find_first_of("{}", copied)) != kNowhere;) {
    result.Append(format, copied, at);
    if (at + 1 < all.size() && all[at + 1] == all[at]) {
      result.Append(format, at, at + 1);
      copied = at + 2;
      continue;
    }
    const size_t end = all.find('}', at);
    Require(end != kNowhere && end > at, "the format has a single brace");
    const std::string_view name = all.substr(at + 1, end - at - 1);
    size_t position = name.empty() ? next_position++ : kNowhere;
    const auto [rest, error] = std::from_chars(name.data(), name.data() + name.size(), position);
    const bool is_plain = error != std::errc() || rest == name.data() + name.size();
    Spend(1 + arguments.named.size());
    const Value value = arguments.Get(is_plain ? position : kNowhere, name);
    Require(value.is_defined(), "the format {{{:.60}}} has no value, or is not supported", name);
    AppendText(value, result);
    copied = end + 1;
  }
  result.Append(format, copied);
  return result;
}

}  // namespace paddle_lite::jinja
