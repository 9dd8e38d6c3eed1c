// Small helpers for text in users' files.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsValidUtf8(std::string_view text);
// The size of UTF-8 text without a last character that is cut short.
size_t SizeOfWholeCharacters(std::string_view text);

// Whether a code point is one that Unicode calls default-ignorable: a joiner, a soft hyphen, a
// direction mark or a variation selector. The zero-width space is not, because it separates words.
bool IsInvisible(int32_t code);

enum class Invisible : uint8_t { kKeep, kKeepJoiners, kDrop };

struct Normalization {
  bool fold_case = false;  // Gives Unicode's NFKC form, case folded. Otherwise the form is NFC.
  Invisible invisible = Invisible::kKeep;
};

// Reuses the memory of `normal`, which `text` must not view. Invalid UTF-8 is not normalized.
void Normalize(std::string_view text, const Normalization& how, std::string& normal);

// The text case folded and in NFKC form, for case-insensitive comparison.
std::string FoldCase(std::string_view text);
void FoldCase(std::string_view text, std::string& folded);
// The same, also trimmed and without invisible characters, for comparing names that people typed.
std::string LooseForm(std::string_view text);

// Removes spaces, tabs and line endings from both ends.
std::string_view Trim(std::string_view text);

// Splits at `separator`, trims the parts, and drops those that are empty.
std::vector<std::string> SplitList(std::string_view text, char separator = ',');

// Replaces each `from` by `to`, which must not be longer. It allocates nothing.
void ReplaceAll(std::string& text, std::string_view from, std::string_view to);

// The text as a JSON string, with its quotes.
std::string JsonString(std::string_view text);

// JSON has neither NaN nor infinity, so those are null.
template <std::floating_point Number>
std::string JsonNumber(Number value) {
  return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

// The text as a CSV field. It gets an apostrophe in front if a spreadsheet would run it as a
// formula. A number with a sign stays as it is.
std::string CsvField(std::string_view text);

}  // namespace paddle_lite
