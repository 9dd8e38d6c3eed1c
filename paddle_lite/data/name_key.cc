#include "paddle_lite/data/name_key.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace paddle_lite {
namespace {

// Appends a piece of valid UTF-8 in NFKC form.
void AppendCompatibleForm(std::string_view piece, bool fold_case, std::string& text) {
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                     UTF8PROC_IGNORE | (fold_case ? UTF8PROC_CASEFOLD : 0));
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(piece.data());
  const utf8proc_ssize_t count = utf8proc_decompose(bytes, std::ssize(piece), nullptr, 0, options);
  if (count <= 0) return;
  thread_local std::vector<utf8proc_int32_t> codes;
  codes.resize(count + 1);  // They are turned into UTF-8 in place, with a final zero.
  utf8proc_decompose(bytes, std::ssize(piece), codes.data(), count, options);
  std::ranges::replace(codes, 0x2019, 0x27);  // Phones and word processors curl apostrophes.
  text.append(reinterpret_cast<const char*>(codes.data()),
              utf8proc_reencode(codes.data(), count, options));
}

// Whether normalization may reorder this character with its neighbours, or drop it.
bool ExtendsRunOfMarks(int32_t code) {
  const utf8proc_property_t* property = utf8proc_get_property(code);
  return property->ignorable != 0 || property->category == UTF8PROC_CATEGORY_LM ||
         (property->category >= UTF8PROC_CATEGORY_MN && property->category <= UTF8PROC_CATEGORY_ME);
}

// Sorting a run of combining marks takes quadratic time, so a run is cut at the length that
// Unicode's stream-safe format allows. Bytes that are not UTF-8 are copied.
void NormalizeName(std::string_view name, bool fold_case, std::string& normal) {
  constexpr int kLongestRun = 30;
  normal.clear();
  size_t start = 0;
  int run = 0;
  for (size_t at = 0; at < name.size();) {
    utf8proc_int32_t code = 0;
    const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(name.data() + at),
                                        std::ssize(name.substr(at)), &code);
    run = bytes > 0 && ExtendsRunOfMarks(code) ? run + 1 : 0;
    if (bytes <= 0 || run > kLongestRun) {
      AppendCompatibleForm(name.substr(start, at - start), fold_case, normal);
      start = at;
      run = 0;
    }
    if (bytes <= 0) normal += name[start++];
    at += bytes > 0 ? bytes : 1;
  }
  AppendCompatibleForm(name.substr(start), fold_case, normal);
}

void CollapseWhiteSpace(std::string& text) {
  size_t size = 0;
  for (const char c : text) {
    if (c != ' ' && (c < '\t' || c > '\r')) {
      text[size++] = c;
    } else if (size > 0 && text[size - 1] != ' ') {
      text[size++] = ' ';
    }
  }
  text.resize(size > 0 && text[size - 1] == ' ' ? size - 1 : size);
}

// People type "Acme Inc." and "yes." as well as "Acme Inc" and "yes".
void DropFinalPeriod(std::string& key) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; };
  if (key.size() > 2 && key.back() == '.' && is_letter(key.end()[-2])) key.pop_back();
}

std::string_view TakeDigitsOfName(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// A whole number gets a fraction or an exponent when pandas or NumPy holds it as a float.
void DropZeroFraction(std::string& key) {
  const size_t sign = key.starts_with('-') ? 1 : 0;
  std::string_view rest = std::string_view(key).substr(sign);
  const std::string_view whole = TakeDigitsOfName(rest);
  if (rest.empty() || whole.empty() || (whole[0] == '0' && whole.size() > 1)) return;
  std::string_view fraction;
  if (const char mark = rest[0]; mark == '.' || mark == ',') {
    rest.remove_prefix(1);
    fraction = TakeDigitsOfName(rest);
    if (fraction.empty() || (mark == ',' && fraction.size() == 3)) return;  // "7,000" is not 7.
  }
  size_t exponent = 0;
  if (!rest.empty()) {
    if (whole.size() > 1 || !(rest.starts_with("e+") || rest.starts_with("E+"))) return;
    rest.remove_prefix(2);
    const std::string_view digits = TakeDigitsOfName(rest);
    if (digits.size() != 2 || !rest.empty()) return;
    exponent = 10 * (digits[0] - '0') + (digits[1] - '0');
    if (whole == "0" && exponent > 0) return;
  }
  if (fraction.find_first_not_of('0', exponent) != std::string_view::npos) return;
  const size_t point = sign + whole.size();
  const size_t shifted = std::min(exponent, fraction.size());
  key.erase(point, 1);
  key.resize(point + shifted);
  key.append(exponent - shifted, '0');
  if (key == "-0") key = "0";
}

}  // namespace

void NameKey(std::string_view name, bool keep_case, std::string& key) {
  if (std::ranges::all_of(name, [](char c) { return (c & 0x80) == 0; })) {
    key = name;
    CollapseWhiteSpace(key);
    if (!keep_case && key.size() > 1) {
      for (char& c : key) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
  } else {
    NormalizeName(name, /*fold_case=*/false, key);
    CollapseWhiteSpace(key);
    const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
    if (!keep_case && std::ranges::count_if(key, starts_character) > 1) {
      NormalizeName(name, /*fold_case=*/true, key);
      CollapseWhiteSpace(key);
    }
  }
  if (!keep_case) DropFinalPeriod(key);
  DropZeroFraction(key);
}

std::string NameKey(std::string_view name, bool keep_case) {
  std::string key;
  NameKey(name, keep_case, key);
  return key;
}

std::string_view KeyUnder(NameRules rules, std::string_view name) {
  if (rules == NameRules::kExact) return name;
  thread_local std::string key;  // Reused, so that a warm predictor allocates nothing.
  NameKey(name, rules == NameRules::kKeepCase, key);
  return key;
}

}  // namespace paddle_lite
