// Protobuf's text format with `$` expressions and `if`, parsed without a schema.
#pragma once

#include <google/protobuf/io/tokenizer.h>

#include <string>
#include <vector>

#include "paddle_lite/config/source_text.h"

namespace paddle_lite {

struct SyntaxToken {
  using Kind = google::protobuf::io::Tokenizer::TokenType;

  Kind kind = Kind::TYPE_END;
  std::string text;  // As it was written, so a string has its quotes.
  SourcePlace place;
};

// A literal such as `-1`, `"relu"` or `MEAN`, or an expression: `$width` or `$(2 * width)`.
struct SyntaxValue {
  SourcePlace place;
  bool is_expression = false;
  std::vector<SyntaxToken> tokens;  // Without the `$`.
};

struct SyntaxField {
  enum class Kind : uint8_t {
    kScalar,   // `name: value`
    kList,     // `name: [value, value]`
    kMessage,  // `name { fields }`
    kIf,       // `if $value { fields } else { else_fields }`
  };

  Kind kind = Kind::kScalar;
  std::string name;
  SourcePlace place;
  std::vector<SyntaxValue> values;
  std::vector<SyntaxField> fields;
  std::vector<SyntaxField> else_fields;
};

// Whether the text has any block, parameter, repeat or expression. If not, it is plain protobuf.
bool NeedsExpansion(const SourceText& source);

// The top-level fields. Their places point to `source`.
std::vector<SyntaxField> ParseSyntax(const SourceText& source);

}  // namespace paddle_lite
