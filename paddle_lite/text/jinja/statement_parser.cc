// Parses a whole template.

#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/jinja/expression_parser.h"
#include "paddle_lite/text/jinja/template.h"

namespace paddle_lite::jinja {
namespace {

class StatementParser : private ExpressionParser {
 public:
  using ExpressionParser::ExpressionParser;

  // Parses up to a statement that starts with one of `closers`, and stops at that word. Without
  // any, it parses to the end.
  Syntax* ParseBlock(std::initializer_list<std::string_view> closers) {
    const Level level(*this);
    Syntax* block = Add(Kind::kBlock);
    for (;;) {
      const Lexeme& next = Peek();
      if (Take(Lexeme::Kind::kText)) {
        block->children.push_back(Add(Kind::kOutput, {AddConstant(Value::String(next.text))}));
        continue;
      }
      if (Take(Lexeme::Kind::kOutputStart)) {
        block->children.push_back(Add(Kind::kOutput, {ParseTuple()}));
      } else if (Take(Lexeme::Kind::kStatementStart)) {
        if (std::ranges::any_of(closers, [&](std::string_view word) { return Is(word); }))
          return block;
        block->children.push_back(ParseStatement());
      } else {
        if (closers.size() > 0) FailExpecting(*closers.begin());
        return block;
      }
      ExpectTagEnd();
    }
  }

 private:
  void ExpectTagEnd() {
    if (!Take(Lexeme::Kind::kTagEnd)) FailExpecting("the end of the tag");
  }

  // The rest of the opening tag, and the block after it.
  Syntax* ParseBody(std::initializer_list<std::string_view> closers) {
    Take(":");
    ExpectTagEnd();
    return ParseBlock(closers);
  }

  Syntax* ParseBodyThrough(std::string_view closer) {
    Syntax* block = ParseBody({closer});
    Expect(closer);
    return block;
  }

  // A body whose text becomes a value, and which `break` cannot leave.
  Syntax* ParseCapturedBody(std::string_view closer) {
    const bool was_in_loop = std::exchange(is_in_loop_, false);
    Syntax* block = ParseBodyThrough(closer);
    is_in_loop_ = was_in_loop;
    return block;
  }

  Syntax* ParseStatement() {
    const int line = Peek().line;
    const std::string word = ExpectName();
    if (word == "if") return ParseIf();
    if (word == "for") return ParseFor();
    if (word == "set") return ParseSet();
    if (word == "with") return ParseWith();
    if (word == "call") return ParseCallBlock();
    if (word == "filter") return Add(Kind::kOutput, {ParseFilteredBody(true, "endfilter")});
    // The answers are found without this mark of transformers, which few templates have.
    if (word == "generation") return Add(Kind::kWith, {ParseCapturedBody("endgeneration")});
    if (word == "macro") {
      const std::string name = ExpectName();
      Expect("(");
      Syntax* macro = ParseParameters(Add(Kind::kMacro, {nullptr}, name));
      macro->children[0] = ParseCapturedBody("endmacro");
      return Add(Kind::kSet, {Add(Kind::kVariable, {}, name), macro});
    }
    if (word == "break" || word == "continue") {
      Require(is_in_loop_, "line {}: {} is outside a loop", line, word);
      return Add(word == "break" ? Kind::kBreak : Kind::kContinue);
    }
    const bool is_closer = word.starts_with("end") || word == "else" || word == "elif";
    Fail("line {}: the statement '{}' is {}", line, word,
         is_closer ? "out of place" : "not supported");
  }

  Syntax* ParseIf() {
    Syntax* node = Add(Kind::kIf);
    for (bool has_branch = true; has_branch; has_branch = Take("elif")) {
      node->children.push_back(ParseTuple());
      node->children.push_back(ParseBody({"endif", "elif", "else"}));
    }
    if (Take("else")) node->children.push_back(ParseBody({"endif"}));
    Expect("endif");
    return node;
  }

  // A variable, a member of a namespace, or a tuple of targets.
  Syntax* ParseTarget() {
    const Level level(*this);
    Syntax* tuple = Add(Kind::kTuple);
    for (;;) {
      Syntax* target = nullptr;
      if (Take("(")) {
        target = ParseTarget();
        Expect(")");
      } else {
        target = Add(Kind::kVariable, {}, ExpectName());
        if (Take(".")) target = Add(Kind::kAttribute, {target}, ExpectName());
      }
      if (tuple->children.empty() && !Is(",")) return target;
      tuple->children.push_back(target);
      if (!Take(",") || Is(")")) return tuple;
    }
  }

  Syntax* ParseFor() {
    Syntax* node = Add(Kind::kFor, {ParseTarget()});
    Expect("in");
    node->children.push_back(ParseTuple(/*allows_conditional=*/false));
    node->children.push_back(Take("if") ? ParseExpression() : nullptr);
    Require(!Is("recursive"), "line {}: a recursive loop is not supported", Peek().line);
    const bool was_in_loop = std::exchange(is_in_loop_, true);
    node->children.push_back(ParseBody({"endfor", "else"}));
    is_in_loop_ = was_in_loop;
    node->children.push_back(Take("else") ? ParseBody({"endfor"}) : nullptr);
    Expect("endfor");
    return node;
  }

  Syntax* ParseFilteredBody(bool has_filter, std::string_view closer) {
    Syntax* capture = Add(Kind::kCapture);
    Syntax* value = has_filter ? ParseFilter(capture) : capture;
    while (Take("|")) value = ParseFilter(value);
    capture->children.push_back(ParseCapturedBody(closer));
    return value;
  }

  Syntax* ParseSet() {
    const Syntax* target = ParseTarget();
    return Add(Kind::kSet, {target, Take("=") ? ParseTuple() : ParseFilteredBody(false, "endset")});
  }

  Syntax* ParseWith() {
    Syntax* node = Add(Kind::kWith, {nullptr});
    while (Peek().kind != Lexeme::Kind::kTagEnd) {
      if (node->children.size() > 1) Expect(",");
      const Syntax* target = ParseTarget();
      Expect("=");
      node->children.push_back(Add(Kind::kSet, {target, ParseExpression()}));
    }
    node->children[0] = ParseBodyThrough("endwith");
    return node;
  }

  Syntax* ParseParameters(Syntax* macro) {
    while (!Take(")")) {
      if (macro->children.size() > 1) Expect(",");
      std::string name = ExpectName();
      macro->children.push_back(
          Add(Kind::kKeyword, {Take("=") ? ParseExpression() : nullptr}, std::move(name)));
    }
    return macro;
  }

  // The body becomes a macro, which the call gets as its argument `caller`.
  Syntax* ParseCallBlock() {
    Syntax* caller = Add(Kind::kMacro, {nullptr}, "caller");
    if (Take("(")) ParseParameters(caller);
    Syntax* call = ParseExpression();
    Require(call->kind == Kind::kCall, "line {}: expected a call after 'call'", call->line);
    caller->children[0] = ParseCapturedBody("endcall");
    call->children.push_back(Add(Kind::kKeyword, {caller}, "caller"));
    return Add(Kind::kOutput, {call});
  }

  bool is_in_loop_ = false;
};

}  // namespace

Template::Template(std::string_view source) {
  Require(source.size() <= kMaxBytes, "it may have at most {} MiB", kMaxBytes >> 20);
  Require(IsValidUtf8(source), "expected UTF-8 text");
  tree_.root = StatementParser(SplitIntoLexemes(source), tree_).ParseBlock({});
}

}  // namespace paddle_lite::jinja
