#include "paddle_lite/config/syntax_tree.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "base/check.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/limits.h"

namespace paddle_lite {
namespace {

using ProtobufTokenizer = google::protobuf::io::Tokenizer;

// Splits a config into tokens exactly as protobuf's text parser does.
class TokenStream {
 public:
  explicit TokenStream(const SourceText& source)
      : source_(source),
        bytes_(source.text().data(), static_cast<int>(source.text().size())),
        tokenizer_(&bytes_, &error_) {
    tokenizer_.set_comment_style(ProtobufTokenizer::SH_COMMENT_STYLE);
    tokenizer_.set_allow_f_after_float(true);
    Take();
  }

  const SyntaxToken& next() const { return next_; }
  bool at_end() const { return next_.kind == ProtobufTokenizer::TYPE_END; }

  SyntaxToken Take() {
    tokenizer_.Next();
    const ProtobufTokenizer::Token& token = tokenizer_.current();
    return std::exchange(next_, {token.type, token.text, {&source_, token.line, token.column}});
  }

  bool TakeIf(std::string_view text) {
    if (next_.text != text) return false;
    Take();
    return true;
  }

  void RequireValidTokens() const {
    if (!error_.message) return;
    throw Error(source_.Describe(error_.location.line, error_.location.column,
                                 ExplainParseError(*error_.message, "").message));
  }

 private:
  const SourceText& source_;
  google::protobuf::io::ArrayInputStream bytes_;
  FirstParseError error_;
  ProtobufTokenizer tokenizer_;
  SyntaxToken next_;
};

class SyntaxParser {
 public:
  explicit SyntaxParser(const SourceText& source) : tokens_(source) {}

  std::vector<SyntaxField> ParseFile() {
    std::vector<SyntaxField> fields;
    while (!tokens_.at_end()) ParseField(fields);
    tokens_.RequireValidTokens();
    return fields;
  }

 private:
  [[noreturn]] void FailExpecting(std::string_view expected) const {
    tokens_.RequireValidTokens();
    throw Error(tokens_.next().place.Describe(
        tokens_.at_end() ? fmt::format("the file ends early; expected {}", expected)
                         : fmt::format("expected {}, got {}", expected, tokens_.next().text)));
  }

  void Expect(std::string_view symbol) {
    if (!tokens_.TakeIf(symbol)) FailExpecting(fmt::format("`{}`", symbol));
  }

  std::string TakeWord(std::string_view expected) {
    if (tokens_.next().kind != ProtobufTokenizer::TYPE_IDENTIFIER) FailExpecting(expected);
    return tokens_.Take().text;
  }

  bool AtMessage() const { return tokens_.next().text == "{" || tokens_.next().text == "<"; }

  std::vector<SyntaxField> ParseMessage() {
    if (!AtMessage()) FailExpecting("`{`");
    const std::string_view close = tokens_.Take().text == "{" ? "}" : ">";
    if (++depth_ > kMaxNesting) FailExpecting(fmt::format("at most {} nested braces", kMaxNesting));
    std::vector<SyntaxField> fields;
    while (!tokens_.TakeIf(close)) {
      if (tokens_.at_end()) FailExpecting(fmt::format("`{}`", close));
      ParseField(fields);
    }
    --depth_;
    return fields;
  }

  // A plugin's options are an extension, whose name is written `[package.name]`.
  std::string ParseName() {
    if (!tokens_.TakeIf("[")) return TakeWord("the name of an option");
    std::string name = TakeWord("the name of an extension");
    while (tokens_.TakeIf(".")) name += "." + TakeWord("the name of an extension");
    Expect("]");
    return "[" + name + "]";
  }

  void ParseField(std::vector<SyntaxField>& fields) {
    SyntaxField field{.place = tokens_.next().place};
    field.name = ParseName();
    if (field.name == "if" && tokens_.next().text == "$") {
      field.kind = SyntaxField::Kind::kIf;
      field.values = {ParseValue()};
      field.fields = ParseMessage();
      if (tokens_.TakeIf("else")) field.else_fields = ParseMessage();
      fields.push_back(std::move(field));
    } else {
      if (!tokens_.TakeIf(":") && !AtMessage() && tokens_.next().text != "[")
        FailExpecting("`:` or `{`");
      ParseContents(std::move(field), fields);
    }
    if (!tokens_.TakeIf(",")) tokens_.TakeIf(";");
  }

  // A list of messages becomes one field for each.
  void ParseContents(SyntaxField field, std::vector<SyntaxField>& fields) {
    const bool is_list = tokens_.TakeIf("[");
    const bool has_messages = AtMessage();
    if (!is_list || tokens_.next().text != "]") {
      do {
        if (has_messages) {
          fields.push_back({.kind = SyntaxField::Kind::kMessage,
                            .name = field.name,
                            .place = field.place,
                            .fields = ParseMessage()});
        } else {
          field.values.push_back(ParseValue());
        }
      } while (is_list && tokens_.TakeIf(","));
    }
    if (is_list) Expect("]");
    field.kind = is_list ? SyntaxField::Kind::kList : SyntaxField::Kind::kScalar;
    if (!has_messages) fields.push_back(std::move(field));
  }

  SyntaxValue ParseValue() {
    SyntaxValue value{.place = tokens_.next().place};
    value.is_expression = tokens_.TakeIf("$");
    if (value.is_expression && tokens_.next().text == "(") {
      int open = 0;
      do {
        if (tokens_.at_end() || tokens_.next().text == "}") FailExpecting("`)`");
        value.tokens.push_back(tokens_.Take());
        if (value.tokens.back().text == "(") ++open;
        if (value.tokens.back().text == ")") --open;
      } while (open > 0);
      return value;
    }
    if (value.is_expression && tokens_.next().kind != ProtobufTokenizer::TYPE_IDENTIFIER)
      FailExpecting("a parameter's name or `(` after `$`");
    if (tokens_.next().text == "-") value.tokens.push_back(tokens_.Take());
    if (tokens_.at_end() || tokens_.next().kind == ProtobufTokenizer::TYPE_SYMBOL)
      FailExpecting("a value");
    do {  // Protobuf joins strings that follow one another.
      value.tokens.push_back(tokens_.Take());
    } while (value.tokens.back().kind == ProtobufTokenizer::TYPE_STRING &&
             tokens_.next().kind == ProtobufTokenizer::TYPE_STRING);
    return value;
  }

  TokenStream tokens_;
  int depth_ = 0;
};

}  // namespace

bool NeedsExpansion(const SourceText& source) {
  constexpr int kDepthOfLayerOptions = 2;  // Deeper down, `repeat` may be a plugin's own option.
  int depth = 0;
  for (TokenStream tokens(source); !tokens.at_end(); tokens.Take()) {
    const std::string_view text = tokens.next().text;
    if (text == "{" || text == "<") ++depth;
    if (text == "}" || text == ">") --depth;
    if (text == "$" || (depth == 0 && (text == "block" || text == "parameter")) ||
        (depth == kDepthOfLayerOptions && text == "repeat")) {
      return true;
    }
  }
  return false;
}

std::vector<SyntaxField> ParseSyntax(const SourceText& source) {
  return SyntaxParser(source).ParseFile();
}

}  // namespace paddle_lite
