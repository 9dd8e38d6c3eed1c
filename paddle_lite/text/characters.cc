#include "paddle_lite/text/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/json.h"
#include "paddle_lite/io/text.h"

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
  // The writer of JSON replaces them as Unicode recommends, and as Hugging Face's tokenizers does.
  return IsValidUtf8(bytes) ? std::string(bytes) : ParseJson(JsonString(bytes)).get<std::string>();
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
