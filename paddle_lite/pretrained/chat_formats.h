// Where a published model's chat format comes from.
#pragma once

#include <optional>
#include <string>

#include "paddle_lite/pretrained/model_folder.h"
#include "proto/data_layer_config.pb.h"
#include "proto/pretrained_config.pb.h"

namespace paddle_lite {

inline constexpr const char* kChatFormatFile = "chat_format.prototxt";
inline constexpr const char* kChatTemplateFile = "chat_template.jinja";
inline constexpr const char* kToolTemplateFile = "additional_chat_templates/tool_use.jinja";
inline constexpr const char* kProcessorTemplateFile = "chat_template.json";

// The chat template among the source's files, which is not parsed yet. It is absent if there is
// none, and `is_unknown` if it is no text.
std::optional<ChatFormat> ChatFormatOfTemplate(const PublishedSource& source);

// The format in the folder's chat_format.prototxt, or else that of its template.
std::optional<ChatFormat> ChatFormatOfFolder(const ModelFolder& folder);

// What --chat_format gives: the name of a built-in format, or the file of a format or a template.
ChatFormat ReadChatFormat(const std::string& name_or_file);

// Starts from the built-in format that `format` names, if any, and fills in the source's special
// tokens: a template's named_tokens, or else {bos_token} and {eos_token}.
ChatFormat CompleteChatFormat(const ChatFormat& format, const PublishedSource& source);

}  // namespace paddle_lite
