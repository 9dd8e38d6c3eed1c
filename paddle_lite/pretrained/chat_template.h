// Recognises a model's Jinja chat template by its tags, without running it.
#pragma once

#include <optional>
#include <string_view>

#include "proto/pretrained_config.pb.h"

namespace paddle_lite {

const ChatFormatTable& BuiltInChatFormats();

// The built-in format that renders a conversation as the template does, if there is one.
std::optional<ChatFormat> RecognizeChatTemplate(std::string_view jinja);

}  // namespace paddle_lite
