#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

// A call that an answer makes to one of the application's functions.
struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  // A JSON object.

  bool operator==(const ToolCall&) const = default;
};

// One turn of a conversation.
struct Message {
  std::string role;  // "system", "user", "assistant" or "tool".
  std::string content;
  // An answer's reasoning, if it is apart from the content. Only a format that has a place for
  // reasoning, such as Qwen3's, writes it.
  std::string reasoning = {};
  std::vector<ToolCall> tool_calls = {};  // Those of an answer.
  std::string tool_call_id = {};          // The call whose result a tool's message is.
  std::string name = {};                  // Of the speaker, or of the tool.
  int weight = 1;                         // 0 for an answer that training does not learn.
};

// Reads a conversation as OpenAI's API has it: a JSON list of objects with a "role" and a
// "content", which is a text or a list of text parts, and perhaps "reasoning_content",
// "tool_calls", "tool_call_id", "name" and "weight". The roles come back in lower case.
std::vector<Message> ParseMessages(std::string_view json);

}  // namespace paddle_lite
