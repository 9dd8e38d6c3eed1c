#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/jinja/lexer.h"
#include "paddle_lite/text/jinja/syntax_tree.h"

namespace paddle_lite::jinja {

// Parses expressions by recursive descent, with Jinja's precedence, and adds them to a tree.
class ExpressionParser {
 public:
  ExpressionParser(std::vector<Lexeme> lexemes, SyntaxTree& tree);

 protected:
  using Kind = Syntax::Kind;

  // Counts a level of recursion for as long as it lives, and throws if there are too many.
  class Level {
   public:
    explicit Level(ExpressionParser& parser);
    ~Level() { --parser_.depth_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    ExpressionParser& parser_;
  };

  const Lexeme& Peek(size_t ahead = 0) const;
  // Whether the lexeme is this name or symbol.
  bool Is(std::string_view text, size_t ahead = 0) const;
  bool Take(std::string_view text);
  bool Take(Lexeme::Kind kind);
  void Expect(std::string_view text);
  std::string ExpectName();
  [[noreturn]] void FailExpecting(std::string_view expected) const;
  Syntax* Add(Kind kind, std::vector<const Syntax*> children = {}, std::string name = {});
  Syntax* AddConstant(Value value);

  // An expression, or several with commas between them.
  Syntax* ParseTuple(bool allows_conditional = true);
  Syntax* ParseExpression();
  // What follows a |.
  Syntax* ParseFilter(const Syntax* subject);

 private:
  Syntax* ParseOr();
  Syntax* ParseAnd();
  Syntax* ParseNot();
  Syntax* ParseComparison();
  Syntax* ParseArithmetic(size_t precedence);
  Syntax* ParseUnary();
  Syntax* ParseFilters(Syntax* subject);
  Syntax* ParseTest(const Syntax* subject);
  Syntax* ParsePostfix(Syntax* object);
  Syntax* ParseSubscript(const Syntax* object);
  Syntax* ParseArguments(Syntax* call);
  Syntax* ParsePrimary();
  Syntax* ParseNumber();
  // Takes the comma after an item unless `is_first`, and says whether an item or `closing` follows.
  bool HasNextItem(std::string_view closing, bool is_first);

  std::vector<Lexeme> lexemes_;
  size_t at_ = 0;
  int depth_ = 0;
  SyntaxTree& tree_;
};

}  // namespace paddle_lite::jinja
