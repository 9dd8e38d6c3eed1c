// Makes users' text safe to show, so that a terminal prints it and does not obey it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace paddle_lite {

// The control characters that stay as they are.
enum class KeepLayout : uint8_t {
  kNothing,
  kIndentedLines,  // A line break before two spaces, which is how a message quotes a config.
  kLinesAndTabs,
};

// The most bytes that one byte of text can become.
inline constexpr size_t kMaxEscapeBytes = 6;

// Writes control characters and overrides of the text direction as JSON does (\n, \u001b), and
// bytes that are not UTF-8 as \xff. Backslashes stay, so escaping twice changes nothing, and
// compact JSON keeps its value.
std::string EscapeControls(std::string_view text, KeepLayout keep = KeepLayout::kNothing);
// The same, appended to `escaped`. It allocates nothing if that has room.
void AppendEscaped(std::string_view text, KeepLayout keep, std::string& escaped);

}  // namespace paddle_lite
