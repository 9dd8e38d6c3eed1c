#include "paddle_lite/text/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace paddle_lite::subwords {
namespace {

// Printable Latin-1 characters stand for themselves. The other bytes take U+0100 and up, in order.
constexpr std::array<char32_t, 256> kCharacterOfByte = [] {
  std::array<char32_t, 256> codes{};
  for (char32_t byte = 0, spare = 0x100; byte < 256; ++byte) {
    const bool is_printable = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    codes[byte] = is_printable ? byte : spare++;
  }
  return codes;
}();

// How many bytes at the start of `bytes` are the beginning of a well-formed sequence.
size_t WellFormedPrefix(std::string_view bytes, size_t& expected) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  expected = lead < 0x80 ? 1 : (lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4));
  if (lead >= 0x80 && (lead < 0xC2 || lead > 0xF4)) return 0;
  // The second byte's range rules out overlong forms, surrogates and codes past U+10FFFF.
  int low = lead == 0xE0 ? 0xA0 : (lead == 0xF0 ? 0x90 : 0x80);
  int high = lead == 0xED ? 0x9F : (lead == 0xF4 ? 0x8F : 0xBF);
  size_t size = 1;
  for (; size < std::min(expected, bytes.size()); ++size, low = 0x80, high = 0xBF) {
    const auto byte = static_cast<uint8_t>(bytes[size]);
    if (byte < low || byte > high) break;
  }
  return size;
}

}  // namespace

char32_t PreviousCharacter(std::string_view text, size_t& at) {
  while (IsContinuationByte(text[--at])) {
  }
  size_t start = at;
  return NextCharacter(text, start);
}

size_t CountCharacters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, IsContinuationByte);
}

void AppendCharacter(char32_t code, std::string& text) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<int32_t>(code), bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), size);
}

std::string RepairUtf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    size_t expected = 0;
    const size_t size = WellFormedPrefix(bytes, expected);
    text += size == expected ? bytes.substr(0, size) : kReplacementCharacter;
    bytes.remove_prefix(std::max<size_t>(size, 1));
  }
  return text;
}

bool IsWhiteSpace(char32_t code) {
  if (code < 0x85) return code == ' ' || (code >= '\t' && code <= '\r');
  return code == 0x85 || MajorCategory(code) == 'Z';
}

size_t SkipWhiteSpace(std::string_view text, size_t at) {
  for (size_t next = at; at < text.size() && IsWhiteSpace(NextCharacter(text, next));) at = next;
  return at;
}

size_t SkipWhiteSpaceBack(std::string_view text, size_t at) {
  for (size_t next = at; at > 0 && IsWhiteSpace(PreviousCharacter(text, next));) at = next;
  return at;
}

char MajorCategory(char32_t code) {
  return utf8proc_category_string(static_cast<int32_t>(code))[0];
}

char32_t CharacterOfByte(uint8_t byte) { return kCharacterOfByte[byte]; }

std::optional<uint8_t> ByteOfCharacter(char32_t code) {
  if (code < 256 && kCharacterOfByte[code] == code) return code;
  const auto found = std::ranges::find(kCharacterOfByte, code);
  if (found == kCharacterOfByte.end()) return std::nullopt;
  return found - kCharacterOfByte.begin();
}

}  // namespace paddle_lite::subwords
