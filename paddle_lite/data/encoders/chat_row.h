// The columns in which a file gives a prompt or a conversation.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/text/messages.h"

namespace paddle_lite {

// The first is the prompt.
std::vector<ColumnRef> ChatColumns();

// Each of these takes a field for each of ChatColumns.

// Whether the row has messages, a system message or tools, and so cannot be a plain prompt.
bool IsConversation(std::span<const std::string> fields);
// It ends with the completion, if the row has one.
Conversation ConversationOfRow(std::span<const std::string> fields);

}  // namespace paddle_lite
