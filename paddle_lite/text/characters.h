// UTF-8 and the character classes that tokenizers split by. All text here is valid UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace paddle_lite::subwords {

inline constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";  // U+FFFD

inline bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

// Returns the code point that starts at `at`, and moves `at` past it.
inline char32_t NextCharacter(std::string_view text, size_t& at) {
  const auto lead = static_cast<uint8_t>(text[at++]);
  if (lead < 0x80) return lead;
  int more = lead < 0xE0 ? 1 : (lead < 0xF0 ? 2 : 3);
  char32_t code = lead & (0x3F >> more);
  for (; more > 0; --more) code = code << 6 | (text[at++] & 0x3F);
  return code;
}

// Returns the code point that ends at `at`, and moves `at` to its start.
char32_t PreviousCharacter(std::string_view text, size_t& at);
size_t CountCharacters(std::string_view text);
void AppendCharacter(char32_t code, std::string& text);

// Replaces each broken sequence in `bytes` with U+FFFD.
std::string RepairUtf8(std::string_view bytes);

// Unicode's White_Space property.
bool IsWhiteSpace(char32_t code);
// Where the white space that starts at `at` ends, and where that which ends at `at` starts.
size_t SkipWhiteSpace(std::string_view text, size_t at);
size_t SkipWhiteSpaceBack(std::string_view text, size_t at);

// The first letter of the general category: 'L' for letters, 'M' for marks, 'N' for numbers.
char MajorCategory(char32_t code);

// Byte-level BPE spells each byte as a printable character, such as "Ġ" for a space.
char32_t CharacterOfByte(uint8_t byte);
std::optional<uint8_t> ByteOfCharacter(char32_t code);

// BERT's classes. They come from tables of Unicode 8, as in Hugging Face's tokenizers.
bool IsBertControl(char32_t code);
bool IsBertPunctuation(char32_t code);
bool IsBertAccent(char32_t code);
bool IsBertIdeograph(char32_t code);

}  // namespace paddle_lite::subwords
