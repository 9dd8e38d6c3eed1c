#include "base/base64.h"
#include <array>
#include <cstdint>

namespace paddle_lite {
namespace {

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// The value of each digit, and -1 for any other byte.
constexpr std::array<int, 256> kBase64Values = [] {
  std::array<int, 256> values{};
  values.fill(-1);
  for (int value = 0; value < 64; ++value)
    values[static_cast<uint8_t>(kBase64Digits[value])] = value;
  values['-'] = values['+'];
  values['_'] = values['/'];
  return values;
}();

}  // namespace

std::string EncodeBase64(std::span<const std::byte> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  size_t written = 0;
  uint32_t bits = 0;
  int bit_count = 0;
  for (const std::byte byte : bytes) {
    bits = bits << 8 | std::to_integer<uint32_t>(byte);
    for (bit_count += 8; bit_count >= 6; bit_count -= 6)
      text[written++] = kBase64Digits[bits >> (bit_count - 6) & 63];
  }
  if (bit_count > 0) text[written] = kBase64Digits[bits << (6 - bit_count) & 63];
  return text;
}

std::optional<std::string> DecodeBase64(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size() / 4 * 3 + 2);
  uint32_t bits = 0;
  int bit_count = 0;
  for (const char digit : text.substr(0, text.find_last_not_of("= \t\r\n") + 1)) {
    const int value = kBase64Values[static_cast<uint8_t>(digit)];
    if (value < 0) {
      if (digit == ' ' || digit == '\t' || digit == '\r' || digit == '\n') continue;
      return std::nullopt;
    }
    bits = bits << 6 | value;
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    bytes += static_cast<char>(bits >> bit_count);
  }
  if (bit_count == 6) return std::nullopt;  // One digit cannot make a byte.
  return bytes;
}

}  // namespace paddle_lite
