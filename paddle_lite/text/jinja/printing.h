// Turns values into text as Python does, and JSON into values.
#pragma once

#include <string_view>

#include "paddle_lite/text/jinja/value.h"

namespace paddle_lite::jinja {

// Python's str() and repr().
void AppendText(const Value& value, TracedText& out);
TracedText ToText(const Value& value);
TracedText ToRepr(const Value& value);
// The value itself if it is a string, or else its text.
inline Value AsString(const Value& value) { return value.is_string() ? value : ToText(value); }

// Python's json.dumps, with the arguments ensure_ascii, indent, separators and sort_keys.
TracedText ToJson(const Value& value, const Arguments& arguments = {});
// Keeps the order of keys. All strings get the origin. Throws if the text is no JSON.
Value ValueOfJson(std::string_view json, Origin origin);

}  // namespace paddle_lite::jinja
