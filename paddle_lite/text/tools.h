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
  std::string function;     // The whole JSON object that has these members, as it was written.
};

// Reads a JSON list in OpenAI's form, [{"type": "function", "function": {"name": ...}}], or in the
// flat one, [{"name": ...}]. A blank text and null have no tools.
std::vector<Tool> ParseTools(std::string_view json);

// Throws unless the name can stand as it is in a JSON string and between a call's marks.
void CheckToolName(std::string_view name);

}  // namespace paddle_lite
