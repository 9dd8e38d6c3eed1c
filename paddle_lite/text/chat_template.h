#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "paddle_lite/text/jinja/template.h"
#include "paddle_lite/text/tools.h"
#include "paddle_lite/types/message.h"
#include "proto/data_layer_config.pb.h"

namespace paddle_lite {

struct ChatTemplateInput {
  std::span<const Message> messages;
  std::span<const Tool> tools = {};
  std::string_view template_args = {};  // A JSON object, or empty.
  bool opens_answer = true;             // Whether the text ends with the generation prompt.
  bool has_arguments_as_text = false;   // Whether a call's arguments are a string, and not a dict.
};

// Writes a conversation as one text, as apply_chat_template does in transformers.
class ChatTemplate {
 public:
  // Throws if the template cannot be parsed.
  explicit ChatTemplate(const ChatFormat& format);

  // The origin of a message's text is the message's index. Of the input, only the roles and the
  // keys of messages count as the template's own text.
  jinja::TracedText Render(const ChatTemplateInput& input) const;
  bool Mentions(std::string_view text) const { return source_.find(text) != std::string::npos; }

 private:
  std::string source_;
  std::unique_ptr<const jinja::Template> usual_;
  std::unique_ptr<const jinja::Template> for_tools_;
  jinja::Dict named_tokens_;
};

// The template of a format that has turns in place of one.
std::string ToJinjaTemplate(const ChatFormat& format);

}  // namespace paddle_lite
