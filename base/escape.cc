#include "base/escape.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <iterator>

namespace paddle_lite {
namespace {

// The C0 and C1 controls, Unicode's line separators, and its overrides of the text direction.
bool ControlsDisplay(int32_t code) {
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
    int32_t code = 0;
    const auto bytes =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    if (bytes < 0) {
      fmt::format_to(std::back_inserter(escaped), "\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (!ControlsDisplay(code) || StartsWithKeptLayout(text, keep)) {
      escaped += text.substr(0, bytes);
    } else if (code == '\n' || code == '\r' || code == '\t') {
      escaped += code == '\n' ? "\\n" : (code == '\r' ? "\\r" : "\\t");
    } else {
      fmt::format_to(std::back_inserter(escaped), "\\u{:04x}", code);
    }
    text.remove_prefix(bytes < 0 ? 1 : bytes);
  }
}

std::string EscapeControls(std::string_view text, KeepLayout keep) {
  std::string escaped;
  AppendEscaped(text, keep, escaped);
  return escaped;
}

}  // namespace paddle_lite
