#include "paddle_lite/config/source_text.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

#include "base/check.h"
#include "base/portable.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/limits.h"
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

// This runs before parsing, because a parsed message can take a hundred times the memory of its
// text.
void CheckConfigLimits(const std::string& text, const std::string& origin) {
  namespace io = google::protobuf::io;
  Require(std::ranges::count(text, '\n') <= kMaxConfigLines,
          "{}: a config may have at most {} lines", origin, kMaxConfigLines);
  io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  FirstParseError ignored;  // The real parse that follows explains any syntax error.
  io::Tokenizer tokenizer(&stream, &ignored);
  tokenizer.set_comment_style(io::Tokenizer::SH_COMMENT_STYLE);
  int64_t depth = 0;
  int64_t blocks = 0;
  int64_t parentheses = 0;
  for (int64_t tokens = 1; tokenizer.Next(); ++tokens) {
    const io::Tokenizer::Token& token = tokenizer.current();
    const auto require = [&](int64_t count, int64_t limit, std::string_view what) {
      Require(count <= limit, "{}:{}:{}: a config may have at most {} {}", origin, token.line + 1,
              token.column + 1, limit, what);
    };
    require(tokens, kMaxConfigTokens, "words, numbers and marks");
    if (token.text == "(") ++parentheses;
    if (token.text == ")") --parentheses;
    if (parentheses > 0) continue;  // In an expression, < and > compare numbers.
    if (token.text == "}" || token.text == ">") --depth;
    if (token.text != "{" && token.text != "<") continue;
    require(++depth, kMaxNesting, "blocks inside one another");
    require(++blocks, kMaxConfigBlocks, "blocks");
  }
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
