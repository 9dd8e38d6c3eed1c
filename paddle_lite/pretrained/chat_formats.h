// Where a published model's chat format comes from.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "paddle_lite/pretrained/model_folder.h"
#include "proto/data_layer_config.pb.h"
#include "proto/pretrained_config.pb.h"

namespace paddle_lite {

inline constexpr const char* kChatFormatFile = "chat_format.prototxt";
inline constexpr const char* kChatTemplateFile = "chat_template.jinja";

const ChatFormatTable& BuiltInChatFormats();

// The built-in format that renders a conversation as the template does, if there is one.
std::optional<ChatFormat> RecognizeChatTemplate(std::string_view jinja);

// The format of the chat template among the source's files. It is absent if there is no template,
// and `is_unknown` if the template matches no built-in format.
std::optional<ChatFormat> ChatFormatOfTemplate(const PublishedSource& source);

// The format in the folder's chat_format.prototxt, or else that of its template.
std::optional<ChatFormat> ChatFormatOfFolder(const ModelFolder& folder);

// What --chat_format gives: the name of a built-in format, or a file.
ChatFormat ReadChatFormat(const std::string& name_or_file);

// Starts from the built-in format that `format` names, if any, and fills in the source's tokens for
// {bos_token} and {eos_token}.
ChatFormat CompleteChatFormat(const ChatFormat& format, const PublishedSource& source);

// A chat template with which transformers writes a conversation as RenderChat does.
std::string ToJinjaTemplate(const ChatFormat& format);

}  // namespace paddle_lite
