#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite::jinja {

struct Lexeme {
  enum class Kind : uint8_t {
    kText,  // What stands between tags.
    kOutputStart,
    kStatementStart,
    kTagEnd,
    kName,
    kString,  // Without its quotes and escapes.
    kInteger,
    kFloat,
    kSymbol,
    kEnd
  };

  Kind kind;
  std::string text;
  int line;
};

// Treats white space as Jinja does with trim_blocks and lstrip_blocks. The last lexeme is kEnd.
std::vector<Lexeme> SplitIntoLexemes(std::string_view source);

}  // namespace paddle_lite::jinja
