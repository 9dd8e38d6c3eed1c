#include "paddle_lite/text/jinja/expression_parser.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/check.h"

namespace paddle_lite::jinja {

ExpressionParser::Level::Level(ExpressionParser& parser) : parser_(parser) {
  constexpr int kMaxDepth = 100;
  Require(++parser.depth_ <= kMaxDepth, "line {}: it is nested too deep", parser.Peek().line);
}

ExpressionParser::ExpressionParser(std::vector<Lexeme> lexemes, SyntaxTree& tree)
    : lexemes_(std::move(lexemes)), tree_(tree) {}

const Lexeme& ExpressionParser::Peek(size_t ahead) const {
  return lexemes_[std::min(at_ + ahead, lexemes_.size() - 1)];
}

bool ExpressionParser::Is(std::string_view text, size_t ahead) const {
  const Lexeme& next = Peek(ahead);
  return (next.kind == Lexeme::Kind::kName || next.kind == Lexeme::Kind::kSymbol) &&
         next.text == text;
}

bool ExpressionParser::Take(std::string_view text) { return Is(text) && Take(Peek().kind); }

bool ExpressionParser::Take(Lexeme::Kind kind) {
  if (Peek().kind != kind) return false;
  ++at_;
  return true;
}

void ExpressionParser::Expect(std::string_view text) {
  if (!Take(text)) FailExpecting(fmt::format("'{}'", text));
}

std::string ExpressionParser::ExpectName() {
  const Lexeme& name = Peek();
  if (!Take(Lexeme::Kind::kName)) FailExpecting("a name");
  Require(name.text.size() <= 128, "line {}: a name may have at most 128 letters", name.line);
  return name.text;
}

void ExpressionParser::FailExpecting(std::string_view expected) const {
  const char* quote = Peek().kind == Lexeme::Kind::kEnd ? "" : "'";
  Fail("line {}: expected {}, got {}{:.40}{}", Peek().line, expected, quote, Peek().text, quote);
}

Syntax* ExpressionParser::Add(Kind kind, std::vector<const Syntax*> children, std::string name) {
  const int line = lexemes_[std::min(at_ - (at_ > 0 ? 1 : 0), lexemes_.size() - 1)].line;
  return &tree_.nodes.emplace_back(Syntax{kind, line, std::move(children), std::move(name)});
}

Syntax* ExpressionParser::AddConstant(Value value) {
  Syntax* node = Add(Kind::kConstant);
  node->constant = std::move(value);
  return node;
}

Syntax* ExpressionParser::ParseTuple(bool allows_conditional) {
  const auto parse_item = [&] { return allows_conditional ? ParseExpression() : ParseOr(); };
  Syntax* first = parse_item();
  if (!Is(",")) return first;
  Syntax* tuple = Add(Kind::kTuple, {first});
  while (Take(",") && !Is(")") && Peek().kind != Lexeme::Kind::kTagEnd)
    tuple->children.push_back(parse_item());
  return tuple;
}

Syntax* ExpressionParser::ParseExpression() {
  const Level level(*this);
  Syntax* value = ParseOr();
  while (Take("if")) {
    const Syntax* condition = ParseOr();
    value = Add(Kind::kConditional, {condition, value, Take("else") ? ParseExpression() : nullptr});
  }
  return value;
}

Syntax* ExpressionParser::ParseOr() {
  Syntax* left = ParseAnd();
  while (Take("or")) left = Add(Kind::kOr, {left, ParseAnd()});
  return left;
}

Syntax* ExpressionParser::ParseAnd() {
  Syntax* left = ParseNot();
  while (Take("and")) left = Add(Kind::kAnd, {left, ParseNot()});
  return left;
}

Syntax* ExpressionParser::ParseNot() {
  if (!Take("not")) return ParseComparison();
  const Level level(*this);
  return Add(Kind::kNot, {ParseNot()});
}

// a < b < c becomes a < b and b < c.
Syntax* ExpressionParser::ParseComparison() {
  constexpr std::array<std::string_view, 7> kSigns = {"==", "!=", "<", "<=", ">", ">=", "in"};
  Syntax* left = ParseArithmetic(0);
  Syntax* chain = nullptr;
  for (;;) {
    const bool is_negated = Is("in", 1) && Take("not");
    const std::string& sign = Peek().text;
    if (std::ranges::count(kSigns, sign) == 0 || !Take(sign))
      return chain != nullptr ? chain : left;
    Syntax* right = ParseArithmetic(0);
    Syntax* link = Add(Kind::kComparison, {left, right}, is_negated ? "not in" : sign);
    chain = chain != nullptr ? Add(Kind::kAnd, {chain, link}) : link;
    left = right;
  }
}

Syntax* ExpressionParser::ParseArithmetic(size_t precedence) {
  static constexpr std::array<std::array<std::string_view, 4>, 4> kSigns = {
      {{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}}};
  if (precedence == kSigns.size()) return ParseFilters(ParseUnary());
  Syntax* left = ParseArithmetic(precedence + 1);
  for (;;) {
    const std::string& sign = Peek().text;
    if (std::ranges::count(kSigns.at(precedence), sign) == 0 || !Take(sign)) return left;
    left = Add(Kind::kArithmetic, {left, ParseArithmetic(precedence + 1)}, sign);
  }
}

Syntax* ExpressionParser::ParseUnary() {
  const bool is_negative = Take("-");
  if (!is_negative && !Take("+")) return ParsePostfix(ParsePrimary());
  const Level level(*this);
  return Add(Kind::kArithmetic, {AddConstant(Value::Integer(0)), ParseUnary()},
             is_negative ? "-" : "+");
}

Syntax* ExpressionParser::ParseFilters(Syntax* subject) {
  for (;;) {
    if (Take("|")) {
      subject = ParseFilter(subject);
    } else if (Take("is")) {
      subject = Take("not") ? Add(Kind::kNot, {ParseTest(subject)}) : ParseTest(subject);
    } else {
      return subject;
    }
  }
}

Syntax* ExpressionParser::ParseFilter(const Syntax* subject) {
  Syntax* filter = Add(Kind::kFilter, {subject}, ExpectName());
  return Take("(") ? ParseArguments(filter) : filter;
}

// A test may have one argument without brackets, as in `x is sameas true`.
Syntax* ExpressionParser::ParseTest(const Syntax* subject) {
  Syntax* test = Add(Kind::kTest, {subject}, ExpectName());
  if (Take("(")) return ParseArguments(test);
  const bool is_word = Peek().kind >= Lexeme::Kind::kName && Peek().kind <= Lexeme::Kind::kFloat;
  if ((is_word || Is("[") || Is("{")) && !Is("else") && !Is("or") && !Is("and"))
    test->children.push_back(ParsePostfix(ParsePrimary()));
  return test;
}

Syntax* ExpressionParser::ParsePostfix(Syntax* object) {
  for (;;) {
    if (Take(".")) {
      object = Peek().kind == Lexeme::Kind::kInteger
                   ? Add(Kind::kItem, {object, ParseNumber()})
                   : Add(Kind::kAttribute, {object}, ExpectName());
    } else if (Take("[")) {
      object = ParseSubscript(object);
      Expect("]");
    } else if (Take("(")) {
      object = ParseArguments(Add(Kind::kCall, {object}));
    } else {
      return object;
    }
  }
}

Syntax* ExpressionParser::ParseSubscript(const Syntax* object) {
  const auto parse_bound = [&] {
    return Is(":") || Is("]") ? AddConstant(Value::None()) : ParseExpression();
  };
  const Syntax* start = Is(":") ? parse_bound() : ParseExpression();
  if (!Take(":")) return Add(Kind::kItem, {object, start});
  const Syntax* stop = parse_bound();
  return Add(Kind::kSlice,
             {object, start, stop, Take(":") ? parse_bound() : AddConstant(Value::None())});
}

bool ExpressionParser::HasNextItem(std::string_view closing, bool is_first) {
  if (!is_first && !Is(closing) && !Take(",")) FailExpecting(fmt::format("',' or '{}'", closing));
  return !Take(closing);
}

Syntax* ExpressionParser::ParseArguments(Syntax* call) {
  std::vector<const Syntax*>& children = call->children;
  while (HasNextItem(")", children.size() == 1)) {
    if (const std::string& stars = Peek().text; Take("*") || Take("**")) {
      children.push_back(Add(Kind::kUnpacking, {ParseExpression()}, stars));
    } else if (Is("=", 1)) {
      std::string name = ExpectName();
      Expect("=");
      children.push_back(Add(Kind::kKeyword, {ParseExpression()}, std::move(name)));
    } else {
      children.push_back(ParseExpression());
    }
  }
  return call;
}

Syntax* ExpressionParser::ParseNumber() {
  const Lexeme& number = lexemes_[at_++];
  const char* first = number.text.data();
  const char* end = first + number.text.size();
  int64_t integer = 0;
  double real = 0;
  const bool is_integer = number.kind == Lexeme::Kind::kInteger;
  const std::errc error =
      (is_integer ? std::from_chars(first, end, integer) : std::from_chars(first, end, real)).ec;
  Require(error == std::errc(), "line {}: {:.40} is out of range", number.line, number.text);
  return AddConstant(is_integer ? Value::Integer(integer) : Value::Float(real));
}

Syntax* ExpressionParser::ParsePrimary() {
  const Lexeme::Kind next = Peek().kind;
  if (Take("true") || Take("True")) return AddConstant(Value::Bool(true));
  if (Take("false") || Take("False")) return AddConstant(Value::Bool(false));
  if (Take("none") || Take("None")) return AddConstant(Value::None());
  if (next == Lexeme::Kind::kName) return Add(Kind::kVariable, {}, ExpectName());
  if (next == Lexeme::Kind::kInteger || next == Lexeme::Kind::kFloat) return ParseNumber();
  if (next == Lexeme::Kind::kString) {
    std::string text;
    for (; Peek().kind == Lexeme::Kind::kString; ++at_) text += Peek().text;
    return AddConstant(Value::String(text));
  }
  if (Take("(")) {
    Syntax* inner = Is(")") ? Add(Kind::kTuple) : ParseTuple();
    Expect(")");
    return inner;
  }
  const bool is_dict = Take("{");
  if (!is_dict && !Take("[")) FailExpecting("a value");
  Syntax* container = Add(is_dict ? Kind::kDict : Kind::kList);
  while (HasNextItem(is_dict ? "}" : "]", container->children.empty())) {
    container->children.push_back(ParseExpression());
    if (!is_dict) continue;
    Expect(":");
    container->children.push_back(ParseExpression());
  }
  return container;
}

}  // namespace paddle_lite::jinja
