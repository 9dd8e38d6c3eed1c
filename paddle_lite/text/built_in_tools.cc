#include "paddle_lite/text/built_in_tools.h"

#include <string>
#include <string_view>

#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/messages.h"

namespace paddle_lite {
namespace {

std::string ToolInstruction(std::span<const Tool> tools) {
  std::string text = "You may call these tools:\n";
  for (const Tool& tool : tools) {
    text += "{\"name\":" + DumpJson(Json(tool.name));
    if (!tool.description.empty()) text += ",\"description\":" + DumpJson(Json(tool.description));
    if (!tool.parameters.empty())
      text += ",\"parameters\":" + RespaceJson(tool.parameters, /*is_spaced=*/false);
    text += "}\n";
  }
  return text +
         "To call one, write:\n<tool_call>\n{\"name\": NAME, \"arguments\": {...}}\n</tool_call>";
}

void AppendCallsAsText(std::span<const ToolCall> calls, std::string& text) {
  if (calls.empty()) return;
  const CallSyntax& syntax = BuiltInCallSyntax();
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  for (const ToolCall& call : calls) {
    text += &call == calls.data() ? syntax.opening : syntax.separator;
    text += call.name + syntax.after_name + RespaceJson(ArgumentsOf(call), /*is_spaced=*/true) +
            syntax.after_arguments;
  }
  text += syntax.closing;
}

}  // namespace

const CallSyntax& BuiltInCallSyntax() {
  static const CallSyntax kSyntax{.opening = "<tool_call>\n{\"name\": \"",
                                  .after_name = "\", \"arguments\": ",
                                  .after_arguments = "}\n</tool_call>",
                                  .separator = "\n<tool_call>\n{\"name\": \"",
                                  .closing = ""};
  return kSyntax;
}

std::vector<Message> WriteToolsAsText(std::span<const Message> messages,
                                      std::span<const Tool> tools, bool has_system_role) {
  std::vector<Message> plain;
  bool follows_result = false;
  for (const Message& message : messages) {
    const bool is_result = ParseRole(message.role) == Role::kTool;
    if (is_result) {
      if (!follows_result) plain.push_back({"user", ""});
      plain.back().content += follows_result ? "\n<tool_response>\n" : "<tool_response>\n";
      plain.back().content += message.content + "\n</tool_response>";
    } else {
      plain.push_back(message);
      plain.back().tool_calls.clear();
      AppendCallsAsText(message.tool_calls, plain.back().content);
    }
    follows_result = is_result;
  }
  if (tools.empty() || plain.empty()) return plain;
  std::string& first = plain[0].content;
  if (ParseRole(plain[0].role) == Role::kSystem) {
    first += (first.empty() ? "" : "\n\n") + ToolInstruction(tools);
  } else if (has_system_role) {
    plain.insert(plain.begin(), {"system", ToolInstruction(tools)});
  } else {
    first = ToolInstruction(tools) + "\n\n" + first;
  }
  return plain;
}

}  // namespace paddle_lite
