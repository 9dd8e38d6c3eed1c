#include "paddle_lite/config/source_text.h"

#include <algorithm>

#include "base/check.h"
#include "base/portable.h"
#include "paddle_lite/config/config_limits.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

std::vector<std::string> DisplayLines(std::string_view text) {
  constexpr int64_t kTabWidth = 8;
  std::vector<std::string> lines(1);
  for (const char c : text) {
    if (c == '\n') {
      lines.emplace_back();
    } else if (c == '\t') {
      lines.back().resize(RoundUp(std::ssize(lines.back()) + 1, kTabWidth), ' ');
    } else if (c != '\r') {
      lines.back() += static_cast<unsigned char>(c) < ' ' ? '?' : c;
    }
  }
  return lines;
}

// The line, or the part of a long one that is near `column`, with a caret under that column.
std::string QuoteLine(std::string_view line, size_t column) {
  constexpr size_t kMaxShown = 160;
  const size_t start = column < kMaxShown - 20 ? 0 : column - kMaxShown / 2;
  line = line.substr(std::min(start, line.size()), kMaxShown);
  const auto characters = std::ranges::count_if(line.substr(0, column - start), [](char c) {
    return (c & 0xC0) != 0x80;  // A UTF-8 continuation byte takes no room of its own.
  });
  return fmt::format("\n  {}\n  {}^", line, std::string(characters, ' '));
}

}  // namespace

SourceText::SourceText(std::string text, std::filesystem::path origin)
    : text_(std::move(text)), origin_(std::move(origin)) {
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  Require(text_.find('\0') == std::string::npos,
          "{}: expected a config in UTF-8 text, got a binary or UTF-16 file", origin_.string());
  CheckConfigLimits(text_, origin_.string());
  lines_ = DisplayLines(text_);
}

std::string SourceText::Describe(int line, int column, std::string_view message) const {
  if (line < 0) return fmt::format("{}: {}", origin_.string(), message);
  const std::string& shown = lines_.at(line);
  return fmt::format("{}:{}:{}: {}{}", origin_.string(), line + 1, column + 1, message,
                     shown.empty() ? "" : QuoteLine(shown, column));
}

}  // namespace paddle_lite
