#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/chat_style.h"
#include "paddle_lite/text/chat_template.h"
#include "paddle_lite/text/messages.h"
#include "paddle_lite/text/token.h"
#include "paddle_lite/text/tokenizer.h"
#include "proto/data_layer_config.pb.h"

namespace paddle_lite {

struct ChatTokens {
  // Keeps the first `count` tokens. An answer that would lose its end no longer counts as one.
  // Returns whether an answer is left.
  bool KeepWholeAnswers(size_t count);

  std::vector<int32_t> ids;
  std::vector<bool> is_answer = {};  // For each id. An answer includes the token that ends it.
};

// Turns conversations into ids. The whole text is tokenized at once, as in transformers, but only
// the template's own text can spell a special token. Any number of threads may use it.
class ChatTokenizer {
 public:
  // The tokenizer must outlive this. A base model has no `format`, and takes one prompt. The last
  // answer ends with `end_id` unless the template has a special token after it.
  ChatTokenizer(const Tokenizer& tokenizer, const ChatFormat* format,
                const TokenizeOptions& options, std::optional<int32_t> end_id);

  // The conversation, and then the opening of the assistant's turn.
  std::vector<int32_t> EncodePrompt(const Conversation& conversation) const;
  // A conversation whose last message is the assistant's. The ids start with those that
  // EncodePrompt gives for the others, and stop at the answer's end token. An end token that is
  // spelled at the end of an answer is dropped, since the template adds its own.
  ChatTokens EncodeAnswered(Conversation conversation) const;

  // Throws if the template writes calls in a way that no CallSyntax describes.
  const CallSyntax& call_syntax() const;
  // It is empty if the prompt has closed the reasoning already.
  ReasoningSyntax ReasoningSyntaxAfter(std::span<const int32_t> prompt) const;

 private:
  // Rewrites what the template has no place for. Returns the tools that are left to it.
  std::vector<Tool> Adapt(Conversation& conversation) const;
  jinja::TracedText Render(std::span<const Message> messages, std::span<const Tool> tools,
                           std::string_view template_args, bool opens_answer) const;
  ChatTokens Tokenize(const jinja::TracedText& text,
                      std::span<const subwords::ByteRange> answers) const;
  std::vector<int32_t> EncodeWithoutTemplate(std::span<const Message> messages) const;
  void DropEndTokens(std::string& answer) const;

  const Tokenizer& tokenizer_;
  std::unique_ptr<const ChatTemplate> template_;
  ChatStyle style_;
  TokenizeOptions options_;
  std::optional<int32_t> end_id_;
};

}  // namespace paddle_lite
