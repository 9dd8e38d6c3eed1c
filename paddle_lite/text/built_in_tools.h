// The format of tools and their calls for a model that has none of its own. It is that of Hermes,
// with a shorter instruction. Models are tuned on its wording, so that must not change.
#pragma once

#include <span>
#include <vector>

#include "paddle_lite/text/answer_syntax.h"
#include "paddle_lite/text/tools.h"
#include "paddle_lite/types/message.h"

namespace paddle_lite {

const CallSyntax& BuiltInCallSyntax();

// Rewrites a conversation as plain messages. The tools go in the system message, or in front of the
// first message if `has_system_role` is false. Calls go in their answer, and results in a message
// of the user.
std::vector<Message> WriteToolsAsText(std::span<const Message> messages,
                                      std::span<const Tool> tools, bool has_system_role);

}  // namespace paddle_lite
