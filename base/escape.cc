#include "base/escape.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <iterator>

namespace paddle_lite {
namespace {

struct Utf8Character {
  uint32_t code = 0;
  size_t bytes = 0;  // 0 if the text does not start with valid UTF-8.
};

Utf8Character FirstUtf8Character(std::string_view text) {
  constexpr std::array<uint32_t, 5> kLeastCodeOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  uint32_t code = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3F);
  }
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeastCodeOfLength[bytes] || code > 0x10FFFF || is_surrogate) return {};
  return {code, bytes};
}

// The C0 and C1 controls, Unicode's line separators, and its overrides of the text direction.
bool ControlsDisplay(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool StartsWithKeptLayout(std::string_view text, KeepLayout keep) {
  if (keep == KeepLayout::kLinesAndTabs) return text[0] == '\n' || text[0] == '\t';
  return keep == KeepLayout::kIndentedLines && text.starts_with("\n  ");
}

}  // namespace

void AppendEscaped(std::string_view text, KeepLayout keep, std::string& escaped) {
  while (!text.empty()) {
    const auto [code, bytes] = FirstUtf8Character(text);
    if (bytes == 0) {
      fmt::format_to(std::back_inserter(escaped), "\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (!ControlsDisplay(code) || StartsWithKeptLayout(text, keep)) {
      escaped += text.substr(0, bytes);
    } else if (code == '\n' || code == '\r' || code == '\t') {
      escaped += code == '\n' ? "\\n" : (code == '\r' ? "\\r" : "\\t");
    } else {
      fmt::format_to(std::back_inserter(escaped), "\\u{:04x}", code);
    }
    text.remove_prefix(bytes == 0 ? 1 : bytes);
  }
}

std::string EscapeControls(std::string_view text, KeepLayout keep) {
  std::string escaped;
  AppendEscaped(text, keep, escaped);
  return escaped;
}

}  // namespace paddle_lite
