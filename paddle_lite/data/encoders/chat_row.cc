#include "paddle_lite/data/encoders/chat_row.h"

#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/tools.h"

namespace paddle_lite {
namespace {

enum ChatField : uint8_t {
  kPromptField,
  kCompletionField,
  kMessagesField,
  kSystemField,
  kToolsField,
  kTemplateArgsField
};

}  // namespace

std::vector<ColumnRef> ChatColumns() {
  return {
      {.name = "prompt", .keeps_spaces = true, .takes_no_list = true, .alternative = "messages"},
      {.name = "completion", .is_optional = true, .keeps_spaces = true, .takes_no_list = true},
      {.name = "messages", .is_optional = true, .is_json = true},
      {.name = "system", .is_optional = true, .keeps_spaces = true, .takes_no_list = true},
      {.name = "tools", .is_optional = true, .is_json = true},
      {.name = "template_args", .is_optional = true, .is_json = true}};
}

bool IsConversation(std::span<const std::string> fields) {
  return !Trim(fields[kMessagesField]).empty() || !fields[kSystemField].empty() ||
         !ParseTools(fields[kToolsField]).empty();
}

Conversation ConversationOfRow(std::span<const std::string> fields) {
  std::vector<Message> messages;
  if (Trim(fields[kMessagesField]).empty()) {
    Require(!fields[kPromptField].empty(),
            "expected a \"prompt\" or \"messages\", but both are empty");
    messages = {{"user", fields[kPromptField]}};
  } else {
    messages = ParseMessages(fields[kMessagesField]);
  }
  if (!fields[kSystemField].empty() && messages[0].role != "system")
    messages.insert(messages.begin(), {"system", fields[kSystemField]});
  if (!fields[kCompletionField].empty() && messages.back().role != "assistant")
    messages.push_back({"assistant", fields[kCompletionField]});
  return {std::move(messages), std::string(Trim(fields[kToolsField])),
          std::string(Trim(fields[kTemplateArgsField]))};
}

}  // namespace paddle_lite
