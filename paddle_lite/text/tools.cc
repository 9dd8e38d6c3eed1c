#include "paddle_lite/text/tools.h"

#include <algorithm>
#include <set>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/json_options.h"

namespace paddle_lite {
namespace {

Tool ReadTool(const Json& parsed, std::string_view written, const std::string& place) {
  const subwords::JsonOptions outer(parsed, place);
  if (outer.Text("type", "function") != "function") outer.FailOnType("function");
  const bool is_flat = !outer.Has("function");
  const subwords::JsonOptions function = is_flat ? outer : outer.Object("function");
  if (!is_flat) written = subwords::SplitJsonObject(written, place).at("function");
  Tool tool{function.Text("name"), "", function.Text("description", ""), std::string(written)};
  AtPlace(place, [&] { CheckToolName(tool.name); });
  if (function.Has("parameters")) {
    if (!function.Get("parameters").is_object())
      function.FailOn("parameters", "an object, the JSON Schema of the arguments");
    tool.parameters = subwords::SplitJsonObject(written, place).at("parameters");
  }
  return tool;
}

}  // namespace

void CheckToolName(std::string_view name) {
  constexpr size_t kMaxBytes = 256;
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  Require(!name.empty() && name.size() <= kMaxBytes && std::ranges::none_of(name, needs_escape),
          "a tool's name should have 1 to {} bytes, and no quote, backslash or control character, "
          "got {:.60}",
          kMaxBytes, JsonString(name));
}

std::vector<Tool> ParseTools(std::string_view json) {
  if (Trim(json).empty()) return {};
  const Json list = ParseJson(json, "tools");
  if (list.is_null()) return {};
  Require(
      list.is_array(),
      R"(tools: expected a list such as [{{"type": "function", "function": {{"name": "f"}}}}], )"
      "got {}",
      list.type_name());
  std::vector<Tool> tools;
  std::set<std::string> names;
  for (const std::string_view written : ItemsAsWritten(json)) {
    const std::string place = fmt::format("tool {}", tools.size() + 1);
    tools.push_back(ReadTool(list[tools.size()], written, place));
    Require(names.insert(tools.back().name).second, "{}: an earlier tool also has the name \"{}\"",
            place, tools.back().name);
  }
  return tools;
}

}  // namespace paddle_lite
