// The functions that a chat's answer may call.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

struct Tool {
  std::string name;
  std::string parameters;   // The arguments' JSON Schema as it was written, or empty.
  std::string description;  // May be empty.
  std::string function;     // The whole JSON object that has these members, in its own order.
};

// Reads a JSON list in OpenAI's form, [{"type": "function", "function": {"name": ...}}], or in the
// flat one, [{"name": ...}]. A blank text and null have no tools. It also takes one tool alone,
// {"tools": [...]}, and the names that Anthropic and MCP have for `parameters`.
std::vector<Tool> ParseTools(std::string_view json);

// Gives valid JSON the same text however it was spaced and escaped. With `is_spaced`, a space
// follows each comma and colon, as in Python's JSON.
std::string RespaceJson(std::string_view json, bool is_spaced);

// Throws unless the name can stand as it is in a JSON string and between a call's marks.
void CheckToolName(std::string_view name);

}  // namespace paddle_lite
