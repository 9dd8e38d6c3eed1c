#include "paddle_lite/text/tools.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/check.h"
#include "base/json.h"
#include "base/suggestion.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/json_options.h"

namespace paddle_lite {
namespace {

// OpenAI's name, Anthropic's and MCP's.
constexpr std::array<const char*, 3> kNamesOfParameters = {"parameters", "input_schema",
                                                           "inputSchema"};

// A tool whose parameters go unnoticed would always be called with {}.
void RequireNoStrayParameters(const Json& object, const std::string& place) {
  constexpr std::array<std::string_view, 5> kSynonyms = {"params", "arguments", "args", "schema",
                                                         "properties"};
  for (const auto& [key, value] : object.items()) {
    if (value.is_null()) continue;
    Require(std::ranges::count(kNamesOfParameters, key) == 0,
            R"({}: "{}" belongs inside "function")", place, key);
    const bool is_near =
        std::ranges::count(kSynonyms, key) > 0 ||
        Suggest(key, {kNamesOfParameters.begin(), kNamesOfParameters.end()}).ends_with('?');
    Require(!is_near, R"({}: unknown key {:.60}; did you mean "parameters"?)", place,
            JsonString(key));
  }
}

// Chat templates know the schema only as `parameters`.
std::string WithParametersRenamed(std::string_view function, std::string_view old_name) {
  std::string renamed;
  for (const auto& [key, value] : MembersAsWritten(function)) {
    if (key == "parameters") continue;
    renamed += fmt::format("{}{}: {}", renamed.empty() ? "{" : ", ",
                           DumpJson(Json(key == old_name ? "parameters" : key)), value);
  }
  return renamed + "}";
}

Tool ReadTool(const Json& parsed, std::string_view written, const std::string& place) {
  const subwords::JsonOptions outer(parsed, place);
  if (outer.Text("type", "function") != "function") outer.FailOnType("function");
  const bool is_flat = !outer.Has("function");
  const subwords::JsonOptions function = is_flat ? outer : outer.Object("function");
  if (!is_flat) written = subwords::SplitJsonObject(written, place).at("function");
  Tool tool{function.Text("name"), "", function.Text("description", ""), std::string(written)};
  AtPlace(place, [&] { CheckToolName(tool.name); });
  for (const char* name : kNamesOfParameters) {
    if (!function.Has(name)) continue;
    if (!function.Get(name).is_object())
      function.FailOn(name, "an object, the JSON Schema of the arguments");
    tool.parameters = subwords::SplitJsonObject(written, place).at(name);
    if (!function.Has("parameters")) tool.function = WithParametersRenamed(written, name);
    return tool;
  }
  RequireNoStrayParameters(parsed, place);
  if (!is_flat) RequireNoStrayParameters(parsed.at("function"), place);
  return tool;
}

}  // namespace

std::string RespaceJson(std::string_view json, bool is_spaced) {
  std::string result;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') {
      const size_t start = at++;
      while (json[at] != '"') at += json[at] == '\\' ? 2 : 1;
      const std::string_view text = json.substr(start, at + 1 - start);
      result += text.find('\\') == std::string_view::npos ? text : DumpJson(ParseJson(text));
    } else if (static_cast<unsigned char>(c) > ' ') {
      result += c;
      if (is_spaced && (c == ',' || c == ':')) result += ' ';
    }
  }
  return result;
}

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
  const Json whole = ParseJson(json, "tools");
  if (whole.is_null()) return {};
  const bool is_wrapped = whole.contains("tools");
  if (!is_wrapped && (whole.contains("name") || whole.contains("function")))
    return {ReadTool(whole, Trim(json), "tool 1")};
  const Json& list = is_wrapped ? whole.at("tools") : whole;
  if (is_wrapped) json = subwords::SplitJsonObject(json, "tools").at("tools");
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
