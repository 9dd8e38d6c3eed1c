// The methods of strings, lists and dicts, and the global functions.

#include <algorithm>
#include <array>
#include <ctime>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/jinja/builtins.h"
#include "paddle_lite/text/jinja/operators.h"
#include "paddle_lite/text/jinja/printing.h"
#include "paddle_lite/text/jinja/step_limit.h"
#include "paddle_lite/text/jinja/strings.h"

namespace paddle_lite::jinja {
namespace {

// The part of a string to which a method's second and third arguments confine it.
Value SearchedPart(const Value& self, const Arguments& arguments) {
  if (arguments.positional.size() < 2) return self;
  return GetSlice(self, arguments.positional[1], arguments.Get(2, "", Value::None()),
                  Value::None());
}

bool HasAffix(const Value& self, const Arguments& arguments, bool is_prefix) {
  const Value part = SearchedPart(self, arguments);
  const Value given = arguments.Get(0, "");
  return std::ranges::any_of(given.has_items() ? given.items() : List{given},
                             [&](const Value& affix) {
                               SpendOnBytes(affix.view().size());
                               return is_prefix ? part.view().starts_with(affix.view())
                                                : part.view().ends_with(affix.view());
                             });
}

// The index of the character at which the first argument stands, or -1.
int64_t FindIndex(const Value& self, const Arguments& arguments, bool is_last) {
  const Value part = SearchedPart(self, arguments);
  const Value needle = arguments.Get(0, "");
  const size_t at =
      is_last ? FindLastText(part.view(), needle.view()) : FindText(part.view(), needle.view());
  if (at == std::string_view::npos) return -1;
  const Value start = arguments.Get(1, "", Value::None());
  return (start.is_none() ? 0 : LengthOf(GetSlice(self, Value::None(), start, Value::None()))) +
         LengthOf(part.text().Slice(0, at));
}

Value Partition(const TracedText& text, const Value& separator, bool is_last) {
  const size_t size = separator.view().size();
  Require(size > 0, "the separator is empty");
  size_t at = is_last ? FindLastText(text.view(), separator.view())
                      : FindText(text.view(), separator.view());
  size_t end = at + size;
  if (at == std::string_view::npos) at = end = is_last ? 0 : text.size();
  return {List{text.Slice(0, at), text.Slice(at, end), text.Slice(end)}, Value::Kind::kTuple};
}

std::optional<bool> TestCharacters(std::string_view name, const Value& self) {
  if (name == "islower" || name == "isupper") return ApplyTest(name.substr(2), self, {});
  if (name != "isspace" && name != "isalpha" && name != "isalnum" && name != "isdigit")
    return std::nullopt;
  Spend(self.view().size());
  for (size_t at = 0; at < self.view().size();) {
    const char32_t code = subwords::NextCharacter(self.view(), at);
    const char category = subwords::MajorCategory(code);
    const bool fits = name == "isspace" ? IsSpace(code)
                                        : (category == 'L' && name != "isdigit") ||
                                              (category == 'N' && name != "isalpha");
    if (!fits) return false;
  }
  return self.IsTrue();
}

std::optional<Value> CallStringMethod(std::string_view name, const Value& self,
                                      const Arguments& arguments) {
  const TracedText& text = self.text();
  const Value first = arguments.Get(0, "sep", Value::None());
  const auto limit = [&](size_t position, std::string_view key) {
    return arguments.Get(position, key, Value::Integer(-1)).integer();
  };
  if (name.ends_with("strip")) return Strip(text, first, name != "rstrip", name != "lstrip");
  if (name.ends_with("swith")) return Value::Bool(HasAffix(self, arguments, name == "startswith"));
  if (name == "split") return Split(text, first, limit(1, "maxsplit"));
  if (name == "rsplit") return SplitFromEnd(text, first, limit(1, "maxsplit"));
  if (name == "splitlines") return SplitLines(text, arguments.Get(0, "keepends").IsTrue());
  if (name.ends_with("partition")) return Partition(text, first, name == "rpartition");
  if (name == "replace")
    return Replace(text, first, arguments.Get(1, "").text(), limit(2, "count"));
  if (name == "join") return Join(Iterate(first).items(), text);
  if (name == "format") return FormatWithBraces(text, arguments);
  if (name == "title") return ChangeCase(text, Case::kTitle);
  if (name == "lower" || name == "upper" || name == "capitalize")
    return ApplyFilter(name, self, {});
  if (name == "count")
    return Value::Integer(std::ssize(Split(SearchedPart(self, arguments).text(), first, -1)) - 1);
  if (name.ends_with("find") || name.ends_with("index")) {
    const int64_t index = FindIndex(self, arguments, name[0] == 'r');
    Require(index >= 0 || name.ends_with("find"), "the string lacks what {} looks for", name);
    return Value::Integer(index);
  }
  if (name.starts_with("remove")) {
    const bool is_prefix = name == "removeprefix";
    const size_t size = HasAffix(self, arguments, is_prefix) ? first.view().size() : 0;
    return is_prefix ? text.Slice(size) : text.Slice(0, text.size() - size);
  }
  if (const std::optional<bool> truth = TestCharacters(name, self)) return Value::Bool(*truth);
  return std::nullopt;
}

std::optional<Value> CallDictMethod(std::string_view name, const Value& self,
                                    const Arguments& arguments) {
  if (name == "get") {
    const Value* found = self.dict().Find(arguments.Get(0, ""));
    return found != nullptr ? *found : arguments.Get(1, "", Value::None());
  }
  if (name == "items") return PairsOf(self.dict());
  if (name == "keys") return Iterate(self);
  if (name == "copy") return self;
  if (name != "values") return std::nullopt;
  List values;
  for (const Dict::Entry& entry : self.dict().entries()) values.push_back(entry.second);
  return values;
}

std::optional<Value> CallListMethod(std::string_view name, const Value& self,
                                    const Arguments& arguments) {
  const List& items = self.items();
  const auto matches = [&](const Value& item) { return AreEqual(item, arguments.Get(0, "")); };
  if (name == "copy") return self;
  if (name == "count") return Value::Integer(std::ranges::count_if(items, matches));
  if (name != "index" || arguments.positional.size() != 1) return std::nullopt;
  const auto found = std::ranges::find_if(items, matches);
  Require(found != items.end(), "the list lacks what index looks for");
  return Value::Integer(found - items.begin());
}

Value MakeRange(const List& bounds) {
  constexpr size_t kMaxItems = 100'000;  // As in Jinja's sandbox.
  Require(!bounds.empty() && bounds.size() <= 3, "range takes 1 to 3 integers");
  const int64_t stop = bounds[bounds.size() > 1 ? 1 : 0].integer();
  const int64_t step = bounds.size() > 2 ? bounds[2].integer() : 1;
  Require(step != 0, "a range's step cannot be zero");
  List items;
  for (int64_t i = bounds.size() > 1 ? bounds[0].integer() : 0; step > 0 ? i < stop : i > stop;) {
    if (items.size() == kMaxItems) Fail("a range may have at most {} items", kMaxItems);
    items.push_back(Value::Integer(i));
    if (__builtin_add_overflow(i, step, &i)) break;
  }
  return items;
}

Value MakeDict(const Arguments& arguments) {
  const Value given = arguments.Get(0, "");
  const Value pairs = given.is_dict() ? Value(PairsOf(given.dict())) : Iterate(given);
  Dict dict;
  for (const Value& pair : pairs.items()) {
    Require(pair.items().size() == 2, "a dict is made of pairs");
    dict.Set(pair.items()[0], pair.items()[1]);
  }
  // After **, the names may be the keys of any dict, so they are not the template's own text.
  for (const auto& [name, value] : arguments.named) dict.Set(Value::String(name, kFromData), value);
  return dict;
}

Value FormatNow(std::string_view format) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::array<char, 1024> buffer{};
  Require(format.size() <= 256, "the format of a date may have at most 256 bytes");
  Spend(64);
  const size_t size =
      std::strftime(buffer.data(), buffer.size(), std::string(format).c_str(), &local);
  return Value::String(subwords::RepairUtf8({buffer.data(), size}), kFromData);
}

std::optional<Value> CallFunction(std::string_view name, const Arguments& arguments) {
  if (name == "range") return MakeRange(arguments.positional);
  if (name == "dict" || name == "namespace") return MakeDict(arguments);
  if (name == "strftime_now") return FormatNow(arguments.Get(0, "format").view());
  if (name == "raise_exception") Fail("{:.500}", ToText(arguments.Get(0, "message")).view());
  return std::nullopt;
}

std::set<std::string, std::less<>> NamesIn(std::string_view list) {
  const std::vector<std::string> names = SplitList(list, ' ');
  return {names.begin(), names.end()};
}

}  // namespace

bool HasMethod(const Value& object, std::string_view name) {
  static const auto kOfStrings = NamesIn(
      "capitalize casefold center count encode endswith expandtabs find format index isalnum "
      "isalpha isascii isdecimal isdigit islower isnumeric isspace istitle isupper join ljust "
      "lower "
      "lstrip partition removeprefix removesuffix replace rfind rindex rjust rpartition rsplit "
      "rstrip split splitlines startswith strip swapcase title translate upper zfill");
  // Jinja's sandbox hides the methods that would change a list or a dict.
  if (object.is_dict())
    return name == "get" || name == "items" || name == "keys" || name == "values" || name == "copy";
  if (object.has_items()) return name == "count" || name == "index" || name == "copy";
  if (object.kind() == Value::Kind::kLoop) return name == "cycle" || name == "changed";
  return object.is_string() && kOfStrings.contains(name);
}

bool IsGlobalFunction(std::string_view name) {
  static const auto kNames =
      NamesIn("cycler dict joiner lipsum namespace raise_exception range strftime_now");
  return kNames.contains(name);
}

Value CallBuiltin(const Builtin& builtin, const Arguments& arguments) {
  const auto& [name, self] = builtin;
  std::optional<Value> result;
  if (!self.is_defined()) {
    result = CallFunction(name, arguments);
  } else if (self.is_string()) {
    result = CallStringMethod(name, self, arguments);
  } else if (self.is_dict()) {
    result = CallDictMethod(name, self, arguments);
  } else if (self.has_items()) {
    result = CallListMethod(name, self, arguments);
  } else if (name == "cycle" && !arguments.positional.empty()) {
    result = arguments.positional[self.loop().index % arguments.positional.size()];
  }
  if (!result) Fail("{}() is not supported", name);
  return *std::move(result);
}

}  // namespace paddle_lite::jinja
