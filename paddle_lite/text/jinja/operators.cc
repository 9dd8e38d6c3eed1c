#include "paddle_lite/text/jinja/operators.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/check.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/jinja/builtins.h"
#include "paddle_lite/text/jinja/printing.h"
#include "paddle_lite/text/jinja/step_limit.h"
#include "paddle_lite/text/jinja/strings.h"

namespace paddle_lite::jinja {
namespace {

[[noreturn]] void FailOnOperands(std::string_view sign, const Value& left, const Value& right) {
  Fail("{} cannot be applied to {} and {}", sign, left.Describe(), right.Describe());
}

bool Contains(const Value& container, const Value& item) {
  if (container.is_string()) return FindText(container.view(), item.view()) != std::string::npos;
  if (container.is_dict()) return container.dict().Find(item) != nullptr;
  const Value all = Iterate(container);
  return std::ranges::any_of(all.items(), [&](const Value& each) { return AreEqual(each, item); });
}

// Python's integers have no limit, but these have 64 bits.
int64_t CalculateIntegers(std::string_view sign, int64_t left, int64_t right) {
  int64_t result = 1;
  bool overflows = false;
  if (sign == "+") {
    overflows = __builtin_add_overflow(left, right, &result);
  } else if (sign == "-") {
    overflows = __builtin_sub_overflow(left, right, &result);
  } else if (sign == "*") {
    overflows = __builtin_mul_overflow(left, right, &result);
  } else if (sign == "**") {
    // Past 64 factors, only a base of 0, 1 or -1 has not overflowed.
    for (int64_t i = std::min(right, 64 + right % 2); i > 0 && !overflows; --i)
      overflows = __builtin_mul_overflow(result, left, &result);
  } else if (right == -1) {
    return sign == "%" ? 0 : CalculateIntegers("-", 0, left);
  } else {
    const bool rounds_down = left % right != 0 && (left < 0) != (right < 0);
    if (sign == "%") return left % right + (rounds_down ? right : 0);
    return left / right - (rounds_down ? 1 : 0);
  }
  Require(!overflows, "an integer may have at most 64 bits");
  return result;
}

Value CalculateNumbers(std::string_view sign, const Value& left, const Value& right) {
  const double a = left.number();
  const double b = right.number();
  Require(b != 0 || (sign[0] != '/' && sign != "%"), "division by zero");
  if (left.is_integral() && right.is_integral() && sign != "/" && (sign != "**" || b >= 0))
    return Value::Integer(CalculateIntegers(sign, left.integer(), right.integer()));
  if (sign == "+") return Value::Float(a + b);
  if (sign == "-") return Value::Float(a - b);
  if (sign == "*") return Value::Float(a * b);
  if (sign == "/") return Value::Float(a / b);
  if (sign == "**") return Value::Float(std::pow(a, b));
  double rest = std::fmod(a, b);
  if (rest != 0 && (rest < 0) != (b < 0)) rest += b;
  return Value::Float(sign == "%" ? rest : std::round((a - rest) / b));
}

Value Repeat(const Value& sequence, int64_t count) {
  TracedText text;
  List items;
  for (int64_t i = 0; i < count && sequence.IsTrue(); ++i) {
    if (sequence.is_string()) {
      text.Append(sequence.text());
    } else {
      Spend(1 + sequence.items().size());
      items.insert(items.end(), sequence.items().begin(), sequence.items().end());
    }
  }
  return sequence.is_string() ? Value(std::move(text)) : Value(std::move(items), sequence.kind());
}

std::optional<Value> FindLoopAttribute(const Loop& loop, std::string_view name) {
  const List& items = loop.items.items();
  const auto index = static_cast<int64_t>(loop.index);
  const int64_t left = std::ssize(items) - index;
  if (name == "index0") return Value::Integer(index);
  if (name == "index") return Value::Integer(index + 1);
  if (name == "first") return Value::Bool(index == 0);
  if (name == "last") return Value::Bool(left == 1);
  if (name == "length") return Value::Integer(std::ssize(items));
  if (name == "revindex") return Value::Integer(left);
  if (name == "revindex0") return Value::Integer(left - 1);
  if (name == "depth" || name == "depth0") return Value::Integer(name == "depth" ? 1 : 0);
  if (name == "previtem" && index > 0) return items[index - 1];
  if (name == "nextitem" && left > 1) return items[index + 1];
  return std::nullopt;
}

std::optional<Value> FindAttribute(const Value& object, std::string_view name) {
  if (!object.is_defined()) Fail("{} has no '{:.60}'", object.Describe(), name);
  if (HasMethod(object, name)) return Value(Builtin{std::string(name), object});
  if (object.kind() == Value::Kind::kLoop) return FindLoopAttribute(object.loop(), name);
  const Value* found = nullptr;
  if (object.is_dict()) found = object.dict().Find(name);
  if (object.kind() == Value::Kind::kNamespace) found = object.members().Find(name);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

// The byte at which a character starts. `index` is at most the number of characters.
size_t OffsetOfCharacter(std::string_view text, int64_t index) {
  size_t at = 0;
  for (; index > 0; --index) subwords::NextCharacter(text, at);
  return at;
}

}  // namespace

bool AreEqual(const Value& left, const Value& right) {
  Spend(1);
  if (left.is_integral() && right.is_integral()) return left.integer() == right.integer();
  if (left.is_number() && right.is_number()) return left.number() == right.number();
  if (left.kind() != right.kind()) return false;
  if (!left.is_defined() || left.IsSameAs(right)) return true;
  if (left.is_string()) {
    if (left.view().size() == right.view().size()) SpendOnBytes(left.view().size() / 8);
    return left.view() == right.view();
  }
  if (left.has_items()) return std::ranges::equal(left.items(), right.items(), AreEqual);
  if (!left.is_dict() || LengthOf(left) != LengthOf(right)) return false;
  return std::ranges::all_of(left.dict().entries(), [&](const Dict::Entry& entry) {
    const Value* other = right.dict().Find(entry.first);
    return other != nullptr && AreEqual(entry.second, *other);
  });
}

bool IsLess(const Value& left, const Value& right) {
  Spend(1);
  if (left.is_integral() && right.is_integral()) return left.integer() < right.integer();
  if (left.is_number() && right.is_number()) return left.number() < right.number();
  if (left.is_string() && right.is_string()) {
    SpendOnBytes(std::min(left.view().size(), right.view().size()));
    return left.view() < right.view();
  }
  if (!left.has_items() || left.kind() != right.kind()) FailOnOperands("<", left, right);
  const auto [a, b] = std::ranges::mismatch(left.items(), right.items(), AreEqual);
  return b != right.items().end() && (a == left.items().end() || IsLess(*a, *b));
}

bool Compare(std::string_view sign, const Value& left, const Value& right) {
  if (sign == "==" || sign == "!=") return AreEqual(left, right) == (sign == "==");
  if (sign.ends_with("in")) return Contains(right, left) == (sign == "in");
  const Value& lower = sign[0] == '<' ? left : right;
  const Value& upper = sign[0] == '<' ? right : left;
  return IsLess(lower, upper) || (sign.ends_with('=') && AreEqual(left, right));
}

Value Calculate(std::string_view sign, Value left, const Value& right) {
  if (sign == "~") {
    if (!left.is_string() || left.is_markup()) left = ToText(left);
    left.Append(AsString(right).text());
    return left;
  }
  if (left.is_number() && right.is_number()) return CalculateNumbers(sign, left, right);
  if (sign == "+" && left.is_string() && right.is_string()) {
    if (right.is_markup()) left = EscapeHtml(left);
    left.Append((left.is_markup() ? EscapeHtml(right) : right).text());
    return left;
  }
  if (sign == "+" && left.has_items() && left.kind() == right.kind()) {
    List items = left.items();
    items.insert(items.end(), right.items().begin(), right.items().end());
    return {std::move(items), left.kind()};
  }
  if (sign == "*") {
    const Value& sequence = left.is_integral() ? right : left;
    const Value& count = left.is_integral() ? left : right;
    if (count.is_integral() && (sequence.is_string() || sequence.has_items()))
      return Repeat(sequence, count.integer());
  }
  if (sign == "%" && left.is_string())
    return FormatWithPercent(left.text(),
                             right.kind() == Value::Kind::kTuple ? right.items() : List{right});
  FailOnOperands(sign, left, right);
}

int64_t LengthOf(const Value& value) {
  if (value.is_dict()) return std::ssize(value.dict().entries());
  if (!value.is_string()) return value.is_defined() ? std::ssize(value.items()) : 0;
  SpendOnBytes(value.view().size());
  return static_cast<int64_t>(subwords::CountCharacters(value.view()));
}

Value Iterate(const Value& value) {
  if (value.has_items()) return value;
  List items;
  if (value.is_dict()) {
    for (const Dict::Entry& entry : value.dict().entries()) items.push_back(entry.first);
  } else if (value.is_string()) {
    for (size_t at = 0; at < value.view().size();) {
      const size_t begin = at;
      subwords::NextCharacter(value.view(), at);
      items.emplace_back(value.text().Slice(begin, at));
    }
  } else if (value.is_defined()) {
    value.FailAsNot("something to loop over");
  }
  return items;
}

List PairsOf(const Dict& dict) {
  List pairs;
  for (const auto& [key, value] : dict.entries())
    pairs.emplace_back(List{key, value}, Value::Kind::kTuple);
  return pairs;
}

Value GetAttribute(const Value& object, const std::string& name) {
  return FindAttribute(object, name).value_or(Value::Undefined(name));
}

Value GetItem(const Value& object, const Value& key) {
  if (const Value* found = object.is_dict() ? object.dict().Find(key) : nullptr) return *found;
  if (key.is_string()) return FindAttribute(object, key.view()).value_or(Value());
  if (!object.is_defined()) object.FailAsNot("something with items");
  if (!key.is_integral() || (!object.has_items() && !object.is_string())) return {};
  const int64_t length = LengthOf(object);
  const int64_t index = key.integer() + (key.integer() < 0 ? length : 0);
  if (index < 0 || index >= length) return {};
  if (object.has_items()) return object.items()[index];
  return GetSlice(object, Value::Integer(index), Value::Integer(index + 1), Value::None());
}

Value GetSlice(const Value& object, const Value& start, const Value& stop, const Value& step) {
  if (!object.has_items() && !object.is_string()) object.FailAsNot("a list or a string to slice");
  const int64_t length = LengthOf(object);
  const int64_t stride = step.is_none() ? 1 : std::clamp(step.integer(), -length - 1, length + 1);
  Require(stride != 0, "a slice's step cannot be zero");
  const int64_t lowest = stride > 0 ? 0 : -1;
  const auto resolve = [&](const Value& bound, bool is_upper) {
    if (bound.is_none()) return is_upper ? lowest + length : lowest;
    return std::clamp(bound.integer() + (bound.integer() < 0 ? length : 0), lowest,
                      lowest + length);
  };
  const int64_t first = resolve(start, stride < 0);
  const int64_t end = resolve(stop, stride > 0);
  if (object.is_string() && stride == 1) {
    return object.text().Slice(OffsetOfCharacter(object.view(), first),
                               OffsetOfCharacter(object.view(), end));
  }
  const Value all = Iterate(object);
  List items;
  for (int64_t i = first; stride > 0 ? i < end : i > end; i += stride)
    items.push_back(all.items()[i]);
  return object.is_string() ? Value(Join(items, {})) : Value(std::move(items), object.kind());
}

}  // namespace paddle_lite::jinja
