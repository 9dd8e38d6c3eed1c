// The arithmetic on the values that a config's parameters hold.

#include <google/protobuf/io/tokenizer.h>

#include <cmath>

#include "base/check.h"
#include "base/suggestion.h"
#include "paddle_lite/config/field_reader.h"
#include "paddle_lite/io/limits.h"

namespace paddle_lite {
namespace {

// Doubles hold every whole number up to this, so arithmetic in them is exact.
constexpr double kLargestExactInteger = 0x1p53;

ConfigValue NumberValue(double number) {
  const bool is_whole = number == std::floor(number) && std::abs(number) <= kLargestExactInteger;
  return is_whole ? ConfigValue(static_cast<int64_t>(number)) : ConfigValue(number);
}

std::string DescribeValue(const ConfigValue& value) {
  return value.is_array() ? "a list" : ToPrototxt(value);
}

// Recursive descent, with one function for each level of precedence, the loosest first.
class ExpressionEvaluator {
 public:
  ExpressionEvaluator(const SyntaxValue& value, const ParameterScope& scope, int64_t& work)
      : value_(value), scope_(scope), work_(work) {}

  ConfigValue Run() {
    work_ += std::ssize(value_.tokens);
    return Signed();  // Anything longer is in parentheses.
  }

 private:
  const SyntaxToken& Next() const { return value_.tokens[std::min(at_, value_.tokens.size() - 1)]; }

  bool TakeIf(std::string_view text) {
    const bool matches = at_ < value_.tokens.size() && Next().text == text;
    if (matches) ++at_;
    return matches;
  }

  [[noreturn]] void FailAtLastToken(std::string_view message) const {
    throw Error(value_.tokens[at_ - 1].place.Describe(message));
  }

  void Expect(std::string_view text) {
    if (TakeIf(text)) return;
    throw Error(Next().place.Describe(fmt::format("expected `{}`, got {}", text, Next().text)));
  }

  double AsNumber(const ConfigValue& value) const {
    if (!value.is_number()) FailAtLastToken("expected a number, got " + DescribeValue(value));
    return value.get<double>();
  }

  bool AsBool(const ConfigValue& value) const {
    if (!value.is_boolean()) FailAtLastToken("expected true or false, got " + DescribeValue(value));
    return value.get<bool>();
  }

  ConfigValue Finite(double number) const {
    if (!std::isfinite(number)) FailAtLastToken("the result is not finite; is a divisor 0?");
    return NumberValue(number);
  }

  ConfigValue Conditional() {
    if (++depth_ > kMaxNesting)
      FailAtLastToken(fmt::format("an expression may be nested at most {} deep", kMaxNesting));
    ConfigValue result = Or();
    if (TakeIf("?")) {
      const bool holds = AsBool(result);
      const ConfigValue if_true = Conditional();
      Expect(":");
      const ConfigValue if_false = Conditional();
      result = holds ? if_true : if_false;
    }
    --depth_;
    return result;
  }

  ConfigValue Or() {
    ConfigValue result = And();
    while (TakeIf("or")) result = AsBool(And()) || AsBool(result);
    return result;
  }

  ConfigValue And() {
    ConfigValue result = Not();
    while (TakeIf("and")) result = AsBool(Not()) && AsBool(result);
    return result;
  }

  ConfigValue Not() { return TakeIf("not") ? ConfigValue(!AsBool(Comparison())) : Comparison(); }

  ConfigValue Comparison() {
    ConfigValue left = Sum();
    if (const bool equal = TakeIf("="); equal || TakeIf("!")) {
      Expect("=");
      return (left == Sum()) == equal;
    }
    if (const bool less = TakeIf("<"); less || TakeIf(">")) {
      const bool or_equal = TakeIf("=");
      const double right = AsNumber(Sum());
      return AsNumber(left) == right ? or_equal : (AsNumber(left) < right) == less;
    }
    return left;
  }

  ConfigValue Sum() {
    for (ConfigValue result = Product();;) {
      const bool adds = TakeIf("+");
      if (!adds && !TakeIf("-")) return result;
      const double right = AsNumber(Product());
      result = Finite(AsNumber(result) + (adds ? right : -right));
    }
  }

  ConfigValue Product() {
    for (ConfigValue result = Signed();;) {
      if (TakeIf("*")) {
        const double right = AsNumber(Signed());
        result = Finite(AsNumber(result) * right);
      } else if (TakeIf("/")) {
        const bool rounds_down = TakeIf("/");
        const double right = AsNumber(Signed());
        const double quotient = AsNumber(result) / right;
        result = Finite(rounds_down ? std::floor(quotient) : quotient);
      } else {
        return result;
      }
    }
  }

  ConfigValue Signed() { return TakeIf("-") ? NumberValue(-AsNumber(Indexed())) : Indexed(); }

  ConfigValue Indexed() {
    ConfigValue list = Atom();
    if (!TakeIf("[")) return list;
    const ConfigValue index = Conditional();
    const auto size = LengthOf(list);
    if (!index.is_number_integer() || index < -size || index >= size)
      FailAtLastToken(fmt::format("a list of {} has no item {}", size, DescribeValue(index)));
    Expect("]");
    return list[(index.get<int64_t>() + size) % size];
  }

  int64_t LengthOf(const ConfigValue& value) const {
    if (!value.is_array()) FailAtLastToken("expected a list, got " + DescribeValue(value));
    return std::ssize(value);
  }

  ConfigValue Parenthesized() {
    ConfigValue inner = Conditional();
    Expect(")");
    return inner;
  }

  ConfigValue Atom() {
    using ProtobufLiterals = google::protobuf::io::Tokenizer;
    if (TakeIf("(")) return Parenthesized();
    if (TakeIf("[")) return List();
    const SyntaxToken& token = Next();
    if (at_++ == value_.tokens.size() || token.kind == SyntaxToken::Kind::TYPE_SYMBOL)
      throw Error(token.place.Describe("expected a value, got " + token.text));
    if (token.kind == SyntaxToken::Kind::TYPE_IDENTIFIER) return Word(token.text);
    if (token.kind == SyntaxToken::Kind::TYPE_FLOAT)
      return Finite(ProtobufLiterals::ParseFloat(token.text));
    if (token.kind == SyntaxToken::Kind::TYPE_INTEGER) {
      uint64_t integer = 0;
      if (!ProtobufLiterals::ParseInteger(token.text, INT64_MAX, &integer))
        FailAtLastToken("the number is too large");
      return static_cast<int64_t>(integer);
    }
    std::string text;
    ProtobufLiterals::ParseStringAppend(token.text, &text);
    while (at_ < value_.tokens.size() && Next().kind == SyntaxToken::Kind::TYPE_STRING)
      ProtobufLiterals::ParseStringAppend(value_.tokens[at_++].text, &text);
    work_ += std::ssize(text);
    return text;
  }

  ConfigValue List() {
    ConfigValue list = ConfigValue::array();
    while (!TakeIf("]")) {
      if (!list.empty()) Expect(",");
      list.push_back(Conditional());
      if (list.back().is_array()) FailAtLastToken("a list cannot hold another list");
    }
    return list;
  }

  ConfigValue Word(const std::string& word) {
    if (word == "true" || word == "false") return word == "true";
    if (word == "null") return nullptr;
    if (!value_.is_expression) return {{"enum", word}};
    if (word == "len" && TakeIf("(")) return LengthOf(Parenthesized());
    for (const ParameterScope* scope = &scope_; scope != nullptr; scope = scope->outer) {
      const auto found = scope->values.find(word);
      if (found == scope->values.end()) continue;
      work_ += std::ssize(found->second.dump(-1, ' ', false, ConfigValue::error_handler_t::ignore));
      if (work_ > kMaxExpansionWork) FailAtLastToken("the config takes too long to expand");
      return found->second;
    }
    std::vector<std::string> names;
    for (const ParameterScope* scope = &scope_; scope != nullptr; scope = scope->outer) {
      for (const auto& [name, unused] : scope->values) names.push_back(name);
    }
    FailAtLastToken(fmt::format("unknown parameter \"{}\"{}", word, Suggest(word, names)));
  }

  const SyntaxValue& value_;
  const ParameterScope& scope_;
  int64_t& work_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

ConfigValue Evaluate(const SyntaxValue& value, const ParameterScope& scope, int64_t& work) {
  return ExpressionEvaluator(value, scope, work).Run();
}

std::string ToPrototxt(const ConfigValue& value) {
  if (value.is_object()) return value.at("enum").get<std::string>();
  if (!value.is_string()) return value.dump();
  std::string quoted = "\"";
  for (const char c : value.get_ref<const std::string&>()) {
    const auto byte = static_cast<unsigned char>(c);
    quoted +=
        byte < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return quoted + '"';
}

}  // namespace paddle_lite
