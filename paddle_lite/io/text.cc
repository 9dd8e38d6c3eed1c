#include "paddle_lite/io/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include "base/json.h"

namespace paddle_lite {
namespace {

const utf8proc_uint8_t* Utf8Bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

void DropInvisible(std::string_view text, Invisible rule, std::string& visible) {
  constexpr int32_t kNonJoiner = 0x200C;
  constexpr int32_t kJoiner = 0x200D;
  visible.clear();
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto bytes = utf8proc_iterate(Utf8Bytes(text), std::ssize(text), &code);
    if (bytes <= 0) break;
    const bool is_kept = rule == Invisible::kKeepJoiners && (code == kNonJoiner || code == kJoiner);
    if (is_kept || !IsInvisible(code)) visible.append(text.substr(0, bytes));
    text.remove_prefix(bytes);
  }
  visible.append(text);
}

// Such as -1.5e-3, -1,234.5, +5% and -$5, which a spreadsheet reads as numbers.
bool IsSignedAmount(std::string_view text) {
  if (text.find_first_of("+-") != 0) return false;
  size_t end = std::min(text.find_first_not_of("0123456789.,%$€£¥\u00A0\u202F", 1), text.size());
  if (text.substr(0, end).find_first_of("0123456789") == std::string_view::npos) return false;
  if (text.find_first_of("eE") == end) end += text.find_first_of("+-", end) == end + 1 ? 2 : 1;
  return text.find_first_not_of("0123456789", end) == std::string_view::npos;
}

// utf8proc_decompose gives the same code points, but takes quadratic time to order a run of marks.
// Returns false if the text is not UTF-8.
bool DecomposeText(std::string_view text, utf8proc_option_t options,
                   std::vector<utf8proc_int32_t>& codes) {
  std::array<utf8proc_int32_t, 32> parts{};  // The longest decomposition has 18.
  codes.clear();
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto bytes = utf8proc_iterate(Utf8Bytes(text), std::ssize(text), &code);
    if (bytes <= 0) return false;
    const auto count = utf8proc_decompose_char(code, parts.data(), parts.size(), options, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
    text.remove_prefix(bytes);
  }
  const auto class_of = [](utf8proc_int32_t code) {
    return utf8proc_get_property(code)->combining_class;
  };
  for (auto begin = codes.begin(); begin != codes.end();) {
    const auto end = std::ranges::find(begin, codes.end(), 0, class_of);
    if (!std::ranges::is_sorted(begin, end, {}, class_of))
      std::ranges::stable_sort(begin, end, {}, class_of);
    begin = end == codes.end() ? end : end + 1;
  }
  return true;
}

}  // namespace

bool IsValidUtf8(std::string_view text) {
  return IsAscii(text) ||
         utf8proc_decompose(Utf8Bytes(text), std::ssize(text), nullptr, 0, {}) >= 0;
}

size_t SizeOfWholeCharacters(std::string_view text) {
  for (size_t count = 1; count <= std::min<size_t>(3, text.size()); ++count) {
    const auto length =
        static_cast<uint8_t>(utf8proc_utf8class[static_cast<uint8_t>(text[text.size() - count])]);
    if (length > 0) return text.size() - (std::cmp_greater(length, count) ? count : 0);
  }
  return text.size();
}

bool IsInvisible(int32_t code) {
  constexpr int32_t kZeroWidthSpace = 0x200B;
  return code != kZeroWidthSpace && utf8proc_get_property(code)->ignorable != 0;
}

void Normalize(std::string_view text, const Normalization& how, std::string& normal) {
  normal = text;
  if (IsAscii(text)) {  // Most text is ASCII, which needs no decoding.
    if (!how.fold_case) return;
    for (char& c : normal) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return;
  }
  if (how.invisible != Invisible::kKeep) DropInvisible(text, how.invisible, normal);
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                     (how.fold_case ? UTF8PROC_COMPAT | UTF8PROC_CASEFOLD : 0));
  thread_local std::vector<utf8proc_int32_t> codes;
  if (!DecomposeText(normal, options, codes)) return;
  const auto count = std::ssize(codes);
  codes.push_back(0);  // They are turned into UTF-8 in place, with a final zero.
  normal.assign(reinterpret_cast<const char*>(codes.data()),
                utf8proc_reencode(codes.data(), count, options));
}

void FoldCase(std::string_view text, std::string& folded) {
  Normalize(text, {.fold_case = true}, folded);
}

std::string LooseForm(std::string_view text) {
  std::string normal;
  Normalize(text, {.fold_case = true, .invisible = Invisible::kDrop}, normal);
  constexpr std::string_view kZeroWidthSpace = "\u200B";
  while (normal.ends_with(kZeroWidthSpace)) normal.resize(normal.size() - kZeroWidthSpace.size());
  return std::string(Trim(normal));
}

std::string FoldCase(std::string_view text) {
  std::string folded;
  FoldCase(text, folded);
  return folded;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string> SplitList(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.size(), text.find(separator, start));
    if (const auto part = Trim(text.substr(start, end - start)); !part.empty())
      parts.emplace_back(part);
    start = end + 1;
  }
  return parts;
}

void ReplaceAll(std::string& text, std::string_view from, std::string_view to) {
  size_t size = std::min(text.find(from), text.size());
  for (size_t at = size; at < text.size();) {
    const size_t kept = at + from.size();
    at = std::min(text.find(from, kept), text.size());
    size += to.copy(&text[size], to.size());
    std::memmove(&text[size], &text[kept], at - kept);
    size += at - kept;
  }
  text.resize(size);
}

std::string JsonString(std::string_view text) { return DumpJson(Json(text)); }

std::string CsvField(std::string_view text) {
  // Some spreadsheets skip spaces before a formula, and some split unquoted fields at ; and tabs.
  const std::string_view start = Trim(text);
  const bool is_formula = start.find_first_of("=+-@") == 0 && !IsSignedAmount(start);
  std::string field = is_formula ? "'" : "";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  const bool needs_quotes = field.find_first_of(",;\t\"\r\n") != field.npos || Trim(field) != field;
  return needs_quotes ? '"' + field + '"' : field;
}

}  // namespace paddle_lite
