#include "paddle_lite/config/config_limits.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

#include "base/check.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/limits.h"

namespace paddle_lite {
namespace {

// Syntax errors are left to the real parse that follows, which explains them.
struct IgnoredErrors : ParseErrorSink {
  void OnError(int /*line*/, int /*column*/, std::string_view /*message*/) override {}
};

}  // namespace

void CheckConfigLimits(const std::string& text, const std::string& origin) {
  namespace io = google::protobuf::io;
  Require(std::ranges::count(text, '\n') <= kMaxConfigLines,
          "{}: a config may have at most {} lines", origin, kMaxConfigLines);
  io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  IgnoredErrors ignored;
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

}  // namespace paddle_lite
