// Python's operators, and Jinja's rules for attributes and items.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "paddle_lite/text/jinja/value.h"

namespace paddle_lite::jinja {

bool AreEqual(const Value& left, const Value& right);
bool IsLess(const Value& left, const Value& right);
// `sign` is ==, !=, <, <=, >, >=, "in" or "not in".
bool Compare(std::string_view sign, const Value& left, const Value& right);
// `sign` is +, -, *, /, //, %, ** or ~.
Value Calculate(std::string_view sign, Value left, const Value& right);

int64_t LengthOf(const Value& value);
// What a loop over the value goes through, as a value that has_items().
Value Iterate(const Value& value);
// A dict's entries, as a list of tuples.
List PairsOf(const Dict& dict);

// object.name prefers a method to an item, and object[key] an item. What is missing is undefined,
// and may view `name`.
Value GetAttribute(const Value& object, const std::string& name);
Value GetItem(const Value& object, const Value& key);
// A bound that is absent is none.
Value GetSlice(const Value& object, const Value& start, const Value& stop, const Value& step);

}  // namespace paddle_lite::jinja
