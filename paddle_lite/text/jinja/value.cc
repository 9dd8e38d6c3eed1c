#include "paddle_lite/text/jinja/value.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/check.h"
#include "paddle_lite/text/jinja/operators.h"
#include "paddle_lite/text/jinja/step_limit.h"

namespace paddle_lite::jinja {

// An object on the heap takes as much memory as a few steps stand for.
Value::Value(TracedText text)
    : kind_(Kind::kString), object_(std::make_shared<TracedText>(std::move(text))) {
  Spend(2);
}

Value::Value(Dict dict) : kind_(Kind::kDict) {
  Spend(2 + 2 * dict.entries().size());
  for (const auto& [key, value] : dict.entries()) {
    NoteChild(key);
    NoteChild(value);
  }
  object_ = std::make_shared<Dict>(std::move(dict));
}

Value::Value(List items, Kind kind) : kind_(kind) {
  Spend(2 + items.size());
  for (const Value& item : items) NoteChild(item);
  object_ = std::make_shared<List>(std::move(items));
}

Value::Value(Loop loop) : kind_(Kind::kLoop) {
  NoteChild(loop.items);
  object_ = std::make_shared<Loop>(std::move(loop));
}

Value::Value(Builtin builtin) : kind_(Kind::kBuiltin) {
  NoteChild(builtin.self);
  object_ = std::make_shared<Builtin>(std::move(builtin));
}

void Value::NoteChild(const Value& child) {
  if (child.depth_ >= kMaxDepth) Fail("values may be nested at most {} deep", kMaxDepth);
  depth_ = std::max(depth_, static_cast<uint8_t>(child.depth_ + 1));
}

Value Value::Bool(bool truth) {
  Value value = Integer(truth ? 1 : 0);
  value.kind_ = Kind::kBool;
  return value;
}

Value Value::Integer(int64_t number) {
  Value value;
  value.kind_ = Kind::kInteger;
  value.bits_ = number;
  return value;
}

Value Value::Float(double number) {
  Value value = Integer(std::bit_cast<int64_t>(number));
  value.kind_ = Kind::kFloat;
  return value;
}

Value Value::String(std::string_view bytes, Origin origin) { return TracedText(bytes, origin); }

Value Value::Markup(TracedText text) {
  Value value(std::move(text));
  value.is_markup_ = true;
  return value;
}

bool Value::IsTrue() const {
  if (is_number()) return number() != 0;
  if (is_string()) return !view().empty();
  if (is_dict()) return !dict().entries().empty();
  if (kind_ == Kind::kList || kind_ == Kind::kTuple) return !items().empty();
  return is_defined() && !is_none();
}

bool Value::IsSameAs(const Value& other) const {
  return is_defined() && kind_ == other.kind_ && bits_ == other.bits_ && object_ == other.object_;
}

const void* Value::ObjectOf(Kind kind, std::string_view expected) const {
  if (kind_ != kind) FailAsNot(expected);
  return object_.get();
}

int64_t Value::integer() const {
  if (!is_integral()) FailAsNot("an integer");
  return bits_;
}

double Value::number() const {
  if (!is_number()) FailAsNot("a number");
  return is_integral() ? static_cast<double>(bits_) : std::bit_cast<double>(bits_);
}

const TracedText& Value::text() const {
  return *static_cast<const TracedText*>(ObjectOf(Kind::kString, "a string"));
}

const List& Value::items() const {
  return *static_cast<const List*>(ObjectOf(has_items() ? kind_ : Kind::kList, "a list"));
}

const Dict& Value::dict() const {
  return *static_cast<const Dict*>(ObjectOf(Kind::kDict, "a dict"));
}

Dict& Value::members() const {
  return *static_cast<Dict*>(const_cast<void*>(ObjectOf(Kind::kNamespace, "a namespace")));
}

const Loop& Value::loop() const {
  return *static_cast<const Loop*>(ObjectOf(Kind::kLoop, "a loop"));
}

const Macro& Value::macro() const {
  return *static_cast<const Macro*>(ObjectOf(Kind::kMacro, "a macro"));
}

const Builtin& Value::builtin() const {
  return *static_cast<const Builtin*>(ObjectOf(Kind::kBuiltin, "something to call"));
}

void Value::Append(const TracedText& more) {
  if (object_.use_count() > 1) object_ = std::make_shared<TracedText>(text().Slice(0));
  const_cast<TracedText&>(text()).Append(more);
}

std::string Value::Describe() const {
  static constexpr std::array kNames = {
      "an undefined value", "none",   "a boolean", "an integer",  "a float",
      "a string",           "a list", "a tuple",   "a generator", "a dict",
      "a namespace",        "a loop", "a macro",   "a function"};
  if (is_defined() || object_ == nullptr) return kNames.at(static_cast<size_t>(kind_));
  return fmt::format("the undefined '{:.60}'", *static_cast<const std::string*>(object_.get()));
}

void Value::FailAsNot(std::string_view expected) const {
  Fail("expected {}, got {}", expected, Describe());
}

const Value* Dict::Find(std::string_view key) const {
  SpendOnBytes(key.size() * std::min(entries_.size(), kMostWithoutIndex) / 4);
  if (entries_.size() > kMostWithoutIndex) {
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : &entries_[found->second].second;
  }
  for (const auto& [name, value] : entries_) {
    if (name.is_string() && name.view() == key) return &value;
  }
  return nullptr;
}

const Value* Dict::Find(const Value& key) const {
  if (key.is_string()) return Find(key.view());
  for (const auto& [name, value] : entries_) {
    if (AreEqual(name, key)) return &value;
  }
  return nullptr;
}

void Dict::Set(const Value& key, Value value) {
  if (const Value* found = Find(key)) {
    *const_cast<Value*>(found) = std::move(value);
    return;
  }
  entries_.emplace_back(key, std::move(value));
  if (entries_.size() <= kMostWithoutIndex) return;
  const size_t first = entries_.size() == kMostWithoutIndex + 1 ? 0 : entries_.size() - 1;
  for (size_t i = first; i < entries_.size(); ++i) {
    if (entries_[i].first.is_string()) index_.emplace(entries_[i].first.view(), i);
  }
}

void Dict::Set(std::string_view key, Value value) {
  if (const Value* found = Find(key)) {
    *const_cast<Value*>(found) = std::move(value);
  } else {
    Set(Value::String(key), std::move(value));
  }
}

Value Arguments::Get(size_t position, std::string_view name, Value absent) const {
  if (position < positional.size()) return positional[position];
  for (const auto& [key, value] : named) {
    if (key == name) return value;
  }
  return absent;
}

}  // namespace paddle_lite::jinja
