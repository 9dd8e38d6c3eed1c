#include "tools/server/openai_options.h"

#include <fmt/ranges.h>

#include <limits>
#include <optional>
#include <set>
#include <vector>

namespace paddle_lite::server {
namespace {

// Requests share a cached prefix only if they agree in all of these. OpenAI is replacing the first
// by the other two.
std::string ReadCacheKey(Parameters& parameters) {
  std::string key;
  for (const char* name : {"user", "prompt_cache_key", "safety_identifier"}) {
    const std::string part = DumpJson(parameters.Find(name));
    if (part.size() > kMaxCacheKeyBytes)
      parameters.Refuse(name, fmt::format("at most {} bytes", kMaxCacheKeyBytes));
    key += part;
    key += '\n';
  }
  return key;
}

// A chat nests the details of a tool, a choice or a format in a member that is named after their
// type. A response has them beside the type.
Parameters DetailsOf(Parameters& typed, const char* type) {
  std::optional<Parameters> nested = typed.Object(type);
  return nested ? *std::move(nested) : typed;
}

Parameters FunctionOf(Parameters& tool) {
  tool.AllowOnly("type", {"function"});
  return DetailsOf(tool, "function");
}

// Every tool is written in a chat's form, so that both routes give a model the same prompt.
std::string WriteTool(const Parameters& function) {
  std::vector<std::string> members;
  for (const auto& [name, value] : MembersAsWritten(function.text())) {
    if (name != "type" && value != "null")
      members.push_back(fmt::format("{}:{}", Quote(name), value));
  }
  return fmt::format(R"({{"type":"function","function":{{{}}}}})", fmt::join(members, ","));
}

// Returns the names of the tools that are left, unless all are.
std::optional<std::set<std::string>> ReadToolChoice(Parameters& parameters,
                                                    ClientRequest& request) {
  if (!parameters.Find("tool_choice").is_object()) {
    request.Rename(parameters, "tool_choice", "tool_choice");
    return std::nullopt;
  }
  Parameters choice = *parameters.Object("tool_choice");
  if (choice.Choice("type", {"function", "allowed_tools"}) == "function") {
    const std::string name = FunctionOf(choice).Text("name");
    // The option would take such a name for the word.
    const bool is_word = name == "auto" || name == "required" || name == "none";
    request.Set("tool_choice", is_word ? "required" : name, "tool_choice");
    return is_word ? std::optional(std::set{name}) : std::nullopt;
  }
  Parameters allowed = DetailsOf(choice, "allowed_tools");
  request.Set("tool_choice", allowed.Choice("mode", {"auto", "required"}), "tool_choice");
  std::set<std::string> names;
  allowed.ForEachObject("tools",
                        [&](Parameters& tool) { names.insert(FunctionOf(tool).Text("name")); });
  return names;
}

}  // namespace

void ReadSampling(Parameters& parameters, ClientRequest& request) {
  request.Rename(parameters, "temperature", "temperature");
  if (request.ValueOf("temperature") > 2) parameters.Refuse("temperature", "a number from 0 to 2");
  // OpenAI also takes a top_p of 0, which keeps one token, and a negative seed.
  const Json& top_p = parameters.Find("top_p");
  request.Set("top_p", top_p == 0 ? Json(std::numeric_limits<float>::min()) : top_p, "top_p");
  const Json& seed = parameters.Find("seed");
  request.Set("seed", seed.is_number_integer() ? Json(seed.get<uint64_t>()) : seed, "seed");
  request.Set("cache_key", ReadCacheKey(parameters), "user");
  request.Set("input", nullptr, "input");  // These routes take no rows.
  for (const char* name : {"model", "metadata", "store", "service_tier", "prediction",
                           "prompt_cache_retention", "prompt_cache_options"})
    parameters.Find(name);
}

void ReadFormat(Parameters& format, const std::string& parameter, ClientRequest& request) {
  if (format.Choice("type", {"text", "json_object", "json_schema"}) == "text")
    return request.Set("json_schema", false, parameter);  // The model may have its own.
  Parameters details = DetailsOf(format, "json_schema");
  if (details.Find("schema").is_null() && format.Find("type") == "json_object")
    return request.SetJson("json_schema", R"({"type":"object"})", parameter);
  if (!details.Get("schema").is_object()) details.Refuse("schema", "a JSON Schema as an object");
  request.SetJson("json_schema", details.AsWritten("schema"), parameter);
}

void ReadTools(Parameters& parameters, ClientRequest& request) {
  const auto allowed = ReadToolChoice(parameters, request);
  std::vector<std::string> tools;
  parameters.ForEachObject("tools", [&](Parameters& tool) {
    Parameters function = FunctionOf(tool);
    const std::string name = function.Text("name");
    if (!allowed || allowed->contains(name)) tools.push_back(WriteTool(function));
  });
  if (allowed && tools.size() < allowed->size())
    parameters.Refuse("tool_choice", "only tools that are among \"tools\"");
  if (!tools.empty()) request.SetJson("tools", fmt::format("[{}]", fmt::join(tools, ",")), "tools");
}

void ReadTemplateArguments(Parameters& parameters, const Json& effort, ClientRequest& request) {
  constexpr const char* kName = "chat_template_kwargs";
  std::optional<Parameters> given = parameters.Object(kName);
  std::vector<std::string> members;
  const auto add_default = [&](const char* name, const std::string& value) {
    if (!given || given->Find(name).is_null())
      members.push_back(fmt::format(R"("{}":{})", name, value));
  };
  if (!effort.is_null()) add_default("reasoning_effort", DumpJson(effort));
  if (effort == "none") add_default("enable_thinking", "false");
  for (const auto& [name, value] : MembersAsWritten(given ? given->text() : "{}"))
    members.push_back(fmt::format("{}:{}", Quote(name), value));
  if (!members.empty())
    request.SetJson("template_args", fmt::format("{{{}}}", fmt::join(members, ",")), kName);
}

}  // namespace paddle_lite::server
