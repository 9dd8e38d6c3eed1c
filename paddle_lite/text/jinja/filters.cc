// Jinja's filters, as in `x | trim`, and its tests, as in `x is string`.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "base/check.h"
#include "paddle_lite/text/jinja/builtins.h"
#include "paddle_lite/text/jinja/operators.h"
#include "paddle_lite/text/jinja/printing.h"
#include "paddle_lite/text/jinja/step_limit.h"
#include "paddle_lite/text/jinja/strings.h"

namespace paddle_lite::jinja {
namespace {

using Kind = Value::Kind;

template <typename Number>
std::optional<Number> ReadNumber(const TracedText& text) {
  const TracedText stripped = Strip(text, Value::None());
  const std::string_view digits = stripped.view().substr(stripped.view().starts_with('+') ? 1 : 0);
  Number number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

std::optional<double> ToFloat(const Value& value) {
  if (!value.is_defined()) value.FailAsNot("a number");
  if (value.is_string()) return ReadNumber<double>(value.text());
  return value.is_number() ? std::optional(value.number()) : std::nullopt;
}

Value ToInteger(const Value& value, const Value& otherwise) {
  if (value.is_integral()) return Value::Integer(value.integer());
  if (const auto exact = value.is_string() ? ReadNumber<int64_t>(value.text()) : std::nullopt)
    return Value::Integer(*exact);
  const std::optional<double> number = ToFloat(value);
  if (!number || !std::isfinite(*number)) return otherwise;
  Require(std::abs(*number) < 0x1p63, "an integer may have at most 64 bits");
  return Value::Integer(static_cast<int64_t>(*number));
}

Value RoundNumber(const Value& value, const Arguments& arguments) {
  const int64_t digits = arguments.Get(0, "precision", Value::Integer(0)).integer();
  const Value method = arguments.Get(1, "method", Value::String("common"));
  Require(digits >= 0 && digits <= 100, "round supports 0 to 100 digits, got {}", digits);
  if (method.view() == "common") {
    if (value.is_integral()) return value;
    const TracedText rounded(fmt::format("{:.{}f}", value.number(), digits), kFromData);
    return Value::Float(ReadNumber<double>(rounded).value_or(value.number()));
  }
  const double scale = std::pow(10.0, static_cast<double>(digits));
  const double scaled = value.number() * scale;
  return Value::Float((method.view() == "ceil" ? std::ceil(scaled) : std::floor(scaled)) / scale);
}

TracedText Indent(const Value& text, const Arguments& arguments) {
  Value indent = arguments.Get(0, "width", Value::Integer(4));
  if (!indent.is_string()) indent = Calculate("*", Value::String(" "), indent);
  const bool indents_blank = arguments.Get(2, "blank").IsTrue();
  const List lines = SplitLines(Calculate("+", text, Value::String("\n")).text(), false);
  TracedText result;
  for (const Value& line : lines) {
    const bool is_first = &line == lines.data();
    if (!is_first) result.Append("\n", kFromData);
    if (is_first ? arguments.Get(1, "first").IsTrue() : indents_blank || line.IsTrue())
      result.Append(indent.text());
    result.Append(line.text());
  }
  return result;
}

// `path` is such as "function.name" or 0. If it is none or undefined, this gives the item.
Value FollowPath(Value item, const Value& path) {
  if (!path.is_string()) return path.is_integral() ? GetItem(item, path) : item;
  for (const Value& part : Split(path.text(), Value::String("."), -1))
    item = GetItem(item, ReadNumber<int64_t>(part.text()) ? ToInteger(part, part) : part);
  return item;
}

// What the filters that compare items go by.
struct SortKey {
  Value operator()(const Value& item) const {
    const Value key = FollowPath(item, path);
    return key.is_string() && !is_case_sensitive.IsTrue() ? ChangeCase(key.text(), Case::kLower)
                                                          : key;
  }

  Value is_case_sensitive;
  Value path;
};

List SortItems(const List& items, const SortKey& key_of, bool is_reversed) {
  std::vector<Dict::Entry> keyed;
  for (const Value& item : items) keyed.emplace_back(key_of(item), item);
  std::stable_sort(keyed.begin(), keyed.end(), [&](const Dict::Entry& a, const Dict::Entry& b) {
    return !AreEqual(a.first, b.first) &&
           IsLess((is_reversed ? b : a).first, (is_reversed ? a : b).first);
  });
  List sorted;
  for (const Dict::Entry& entry : keyed) sorted.push_back(entry.second);
  return sorted;
}

List UniqueItems(const List& items, const SortKey& key_of) {
  Dict seen;
  List unique;
  for (const Value& item : items) {
    const Value key = key_of(item);
    if (seen.Find(key) != nullptr) continue;
    seen.Set(key, {});
    unique.push_back(item);
  }
  return unique;
}

Arguments ArgumentsAfter(size_t count, Arguments arguments) {
  List& positional = arguments.positional;
  Spend(positional.size() + arguments.named.size());
  positional.erase(positional.begin(),
                   positional.begin() + static_cast<ptrdiff_t>(std::min(count, positional.size())));
  return arguments;
}

// select, reject, selectattr and rejectattr.
List SelectItems(std::string_view filter, const List& items, const Arguments& arguments) {
  const size_t test_at = filter.ends_with("attr") ? 1 : 0;
  const Value path = test_at > 0 ? arguments.Get(0, "") : Value();
  const Value test = arguments.Get(test_at, "");
  const Arguments rest = ArgumentsAfter(test_at + 1, arguments);
  List kept;
  for (const Value& item : items) {
    const Value subject = FollowPath(item, path);
    const bool passes =
        test.is_defined() ? ApplyTest(test.view(), subject, rest) : subject.IsTrue();
    if (passes == filter.starts_with("select")) kept.push_back(item);
  }
  return kept;
}

List MapItems(const List& items, const Arguments& arguments) {
  const Arguments rest = ArgumentsAfter(1, arguments);
  List mapped;
  for (const Value& item : items) {
    if (arguments.positional.empty()) {
      const Value found = FollowPath(item, arguments.Get(0, "attribute"));
      mapped.push_back(found.is_defined() ? found : arguments.Get(0, "default"));
    } else {
      mapped.push_back(ApplyFilter(arguments.positional[0].view(), item, rest));
    }
  }
  return mapped;
}

std::optional<Value> ApplyListFilter(std::string_view name, const Value& subject,
                                     const Arguments& arguments) {
  Value all;
  const auto items = [&]() -> const List& {
    all = Iterate(subject);
    Spend(all.items().size());
    return all.items();
  };
  const auto key_at = [&](size_t position) {
    return SortKey{arguments.Get(position, "case_sensitive"),
                   arguments.Get(position + 1, "attribute")};
  };
  if (name == "list") return items();
  if (name == "first" || name == "last")
    return GetItem(Iterate(subject), Value::Integer(name == "first" ? 0 : -1));
  if (name == "reverse") {
    return GetSlice(subject.is_string() ? subject : Value(items(), Kind::kGenerator), Value::None(),
                    Value::None(), Value::Integer(-1));
  }
  if (name == "join") {
    List parts;
    for (const Value& item : items())
      parts.push_back(FollowPath(item, arguments.Get(1, "attribute")));
    return Join(parts, ToText(arguments.Get(0, "d")));
  }
  if (name == "map")
    return Value(subject.IsTrue() ? MapItems(items(), arguments) : List(), Kind::kGenerator);
  if (name == "select" || name == "reject" || name == "selectattr" || name == "rejectattr")
    return Value(subject.IsTrue() ? SelectItems(name, items(), arguments) : List(),
                 Kind::kGenerator);
  if (name == "unique") return Value(UniqueItems(items(), key_at(0)), Kind::kGenerator);
  if (name == "sort") return SortItems(items(), key_at(1), arguments.Get(0, "reverse").IsTrue());
  if (name == "min" || name == "max")
    return GetItem(SortItems(items(), key_at(0), name == "max"), Value::Integer(0));
  if (name == "sum") {
    Value sum = arguments.Get(1, "start", Value::Integer(0));
    for (const Value& item : items())
      sum = Calculate("+", std::move(sum), FollowPath(item, arguments.Get(0, "attribute")));
    return sum;
  }
  if (name == "items")
    return Value(subject.is_defined() ? PairsOf(subject.dict()) : List(), Kind::kGenerator);
  if (name != "dictsort") return std::nullopt;
  const bool by_value = AreEqual(arguments.Get(1, "by"), Value::String("value"));
  return SortItems(PairsOf(subject.dict()),
                   {arguments.Get(0, "case_sensitive"), Value::Integer(by_value ? 1 : 0)},
                   arguments.Get(2, "reverse").IsTrue());
}

std::optional<Value> ApplyTextFilter(std::string_view name, const Value& subject,
                                     const Arguments& arguments) {
  const auto text = [&] { return AsString(subject); };
  if (name == "trim") return Strip(text().text(), arguments.Get(0, "chars", Value::None()));
  if (name == "tojson") return ToJson(subject, arguments);
  if (name == "string") return text();
  if (name == "safe") return Value::Markup(ToText(subject));
  if (name == "e" || name == "escape") return EscapeHtml(subject);
  if (name == "lower") return ChangeCase(text().text(), Case::kLower);
  if (name == "upper") return ChangeCase(text().text(), Case::kUpper);
  if (name == "capitalize") return ChangeCase(text().text(), Case::kCapitalized);
  if (name == "title") return ChangeCase(text().text(), Case::kWordTitle);
  if (name == "indent") return Indent(subject, arguments);
  if (name == "format") return FormatWithPercent(text().text(), arguments.positional);
  if (name != "replace") return std::nullopt;
  const Value count = arguments.Get(2, "count", Value::None());
  return Replace(text().text(), AsString(arguments.Get(0, "old")), ToText(arguments.Get(1, "new")),
                 count.is_none() ? -1 : count.integer());
}

// The operator that a test such as `equalto` stands for, or an empty view.
std::string_view SignOfTest(std::string_view name) {
  if (name == "==" || name == "eq" || name == "equalto") return "==";
  if (name == "!=" || name == "ne") return "!=";
  if (name == "<" || name == "lt" || name == "lessthan") return "<";
  if (name == ">" || name == "gt" || name == "greaterthan") return ">";
  if (name == "<=" || name == "le") return "<=";
  if (name == ">=" || name == "ge") return ">=";
  return name == "in" ? name : "";
}

}  // namespace

Value ApplyFilter(std::string_view name, const Value& subject, const Arguments& arguments) {
  Spend(2);
  if (name == "length" || name == "count") return Value::Integer(LengthOf(subject));
  if (name == "default" || name == "d") {
    const bool stays =
        arguments.Get(1, "boolean").IsTrue() ? subject.IsTrue() : subject.is_defined();
    return stays ? subject : arguments.Get(0, "default_value", Value::String(""));
  }
  if (std::optional<Value> text = ApplyTextFilter(name, subject, arguments))
    return *std::move(text);
  if (std::optional<Value> list = ApplyListFilter(name, subject, arguments))
    return *std::move(list);
  if (name == "int" && !arguments.Get(2, "base").is_defined() && arguments.positional.size() < 2)
    return ToInteger(subject, arguments.Get(0, "default", Value::Integer(0)));
  if (name == "float") {
    const std::optional<double> number = ToFloat(subject);
    return number ? Value::Float(*number) : arguments.Get(0, "default", Value::Float(0));
  }
  if (name == "abs") return Calculate(subject.number() < 0 ? "-" : "+", Value::Integer(0), subject);
  if (name == "round") return RoundNumber(subject, arguments);
  Fail("the filter '{:.60}' is not supported", name);
}

bool ApplyTest(std::string_view name, const Value& subject, const Arguments& arguments) {
  Spend(1);
  const Kind kind = subject.kind();
  if (name == "defined") return subject.is_defined();
  if (name == "undefined") return !subject.is_defined();
  if (name == "string") return subject.is_string();
  if (name == "mapping") return subject.is_dict();
  if (name == "none") return subject.is_none();
  if (name == "iterable" || name == "sequence") {
    if (kind == Kind::kGenerator || kind == Kind::kLoop) return name == "iterable";
    return subject.is_string() || subject.has_items() || subject.is_dict() || !subject.is_defined();
  }
  if (name == "boolean") return kind == Kind::kBool;
  if (name == "true" || name == "false") return subject.IsSameAs(Value::Bool(name == "true"));
  if (name == "number") return subject.is_number();
  if (name == "integer") return kind == Kind::kInteger;
  if (name == "float") return kind == Kind::kFloat;
  if (name == "callable") return kind >= Kind::kLoop || !subject.is_defined();
  if (name == "escaped") return subject.is_markup();
  if (name == "sameas") return subject.IsSameAs(arguments.Get(0, "other"));
  if (name == "odd" || name == "even" || name == "divisibleby") {
    const Value divisor = name == "divisibleby" ? arguments.Get(0, "num") : Value::Integer(2);
    return AreEqual(Calculate("%", subject, divisor), Value::Integer(name == "odd" ? 1 : 0));
  }
  if (name == "lower" || name == "upper") {
    const auto stays_in = [text = ToText(subject)](Case wanted) {
      return ChangeCase(text, wanted).view() == text.view();
    };
    return stays_in(Case::kLower) == (name == "lower") &&
           stays_in(Case::kUpper) == (name == "upper");
  }
  const std::string_view sign = SignOfTest(name);
  Require(!sign.empty(), "the test '{:.60}' is not supported", name);
  return Compare(sign, subject, arguments.Get(0, "seq"));
}

}  // namespace paddle_lite::jinja
