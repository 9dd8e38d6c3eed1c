// The values of a template, which behave as Python's do.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "paddle_lite/text/jinja/traced_text.h"

namespace paddle_lite::jinja {

class Dict;
class Value;
struct Builtin;
struct Loop;
struct Macro;
using List = std::vector<Value>;

// Copies are cheap. Only a namespace can change, and it belongs to the rendering that made it, as a
// macro does. So values never own each other in a cycle.
class Value {
 public:
  enum class Kind : uint8_t {
    kUndefined,
    kNone,
    kBool,
    kInteger,
    kFloat,
    kString,
    kList,
    kTuple,
    kGenerator,  // What `map` and `select` give: a list that is true even if it is empty.
    kDict,
    kNamespace,
    kLoop,
    kMacro,
    kBuiltin
  };

  // Functions recurse over values, so their nesting is bounded.
  static constexpr int kMaxDepth = 64;

  Value() = default;
  Value(TracedText text);                      // NOLINT(google-explicit-constructor)
  Value(Dict dict);                            // NOLINT(google-explicit-constructor)
  Value(List items, Kind kind = Kind::kList);  // NOLINT(google-explicit-constructor)
  explicit Value(Loop loop);
  explicit Value(Builtin builtin);
  // These three do not own their argument.
  static Value Undefined(const std::string& name) { return {Kind::kUndefined, &name}; }
  static Value Namespace(Dict& members) { return {Kind::kNamespace, &members}; }
  static Value OfMacro(const Macro& macro) { return {Kind::kMacro, &macro}; }
  static Value None() { return {Kind::kNone, nullptr}; }
  static Value Bool(bool truth);
  static Value Integer(int64_t number);
  static Value Float(double number);
  static Value String(std::string_view bytes, Origin origin = kFromTemplate);
  // A string that the filter `safe` has marked. Whatever is added to it is escaped for HTML.
  static Value Markup(TracedText text);

  Kind kind() const { return kind_; }
  bool is_defined() const { return kind_ != Kind::kUndefined; }
  bool is_none() const { return kind_ == Kind::kNone; }
  bool is_integral() const { return kind_ == Kind::kBool || kind_ == Kind::kInteger; }
  bool is_number() const { return is_integral() || kind_ == Kind::kFloat; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_markup() const { return is_markup_; }
  bool has_items() const { return kind_ >= Kind::kList && kind_ <= Kind::kGenerator; }
  bool is_dict() const { return kind_ == Kind::kDict; }
  bool IsTrue() const;
  // Whether both are one object, or the same number, truth value or none.
  bool IsSameAs(const Value& other) const;

  // Each of these throws if the value is of another kind.
  int64_t integer() const;
  double number() const;
  const TracedText& text() const;
  std::string_view view() const { return text().view(); }
  const List& items() const;
  const Dict& dict() const;
  Dict& members() const;  // Of a namespace.
  const Loop& loop() const;
  const Macro& macro() const;
  const Builtin& builtin() const;

  // Appends to a string, in place if no other value shares it.
  void Append(const TracedText& more);

  // Such as "a list", or "the undefined 'name'".
  std::string Describe() const;
  [[noreturn]] void FailAsNot(std::string_view expected) const;

 private:
  Value(Kind kind, const void* unowned) : kind_(kind), object_(std::shared_ptr<void>(), unowned) {}
  void NoteChild(const Value& child);
  const void* ObjectOf(Kind kind, std::string_view expected) const;

  Kind kind_ = Kind::kUndefined;
  uint8_t depth_ = 0;
  bool is_markup_ = false;
  int64_t bits_ = 0;  // Of a number.
  std::shared_ptr<const void> object_;
};

// Its entries stay in the order in which they were added.
class Dict {
 public:
  using Entry = std::pair<Value, Value>;

  std::span<const Entry> entries() const { return entries_; }
  // Null if there is no such key.
  const Value* Find(std::string_view key) const;
  const Value* Find(const Value& key) const;
  void Set(const Value& key, Value value);
  void Set(std::string_view key, Value value);

 private:
  static constexpr size_t kMostWithoutIndex = 16;

  std::vector<Entry> entries_;
  std::map<std::string_view, size_t> index_;  // Of the keys that are strings, in a large dict.
};

// The variable `loop`.
struct Loop {
  Value items;
  size_t index;
};

// A global function, or a method of `self`.
struct Builtin {
  std::string name;
  Value self = {};
};

// The arguments of a call, or those of a filter or a test after its subject.
struct Arguments {
  // The argument at that position or of that name.
  Value Get(size_t position, std::string_view name, Value absent = {}) const;

  List positional;
  std::vector<std::pair<std::string_view, Value>> named;
};

}  // namespace paddle_lite::jinja
