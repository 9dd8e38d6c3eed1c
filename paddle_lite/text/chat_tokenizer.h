#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/text/token.h"
#include "paddle_lite/text/tokenizer.h"
#include "paddle_lite/types/message.h"
#include "proto/data_layer_config.pb.h"

namespace paddle_lite {

struct ChatText {
  std::string text;
  // The format's own text, in which alone special tokens count.
  std::vector<subwords::ByteRange> control_ranges;
  // Each of the assistant's answers, from the end of the generation prompt up to the format's text
  // after it.
  std::vector<subwords::ByteRange> answers;
};

// Writes a conversation as one text. With `opens_answer` it ends with the generation prompt. Throws
// if the format has no place for one of the messages.
ChatText RenderChat(const ChatFormat& format, std::span<const Message> messages, bool opens_answer);

struct ChatTokens {
  // Keeps the first `count` tokens. An answer that would lose its end no longer counts as one.
  // Returns whether an answer is left.
  bool KeepWholeAnswers(size_t count);

  std::vector<int32_t> ids;
  std::vector<bool> is_answer;  // For each id. An answer includes the token that ends it.
};

// Turns conversations into ids. The whole text is tokenized at once, as in transformers, but only
// the format's own text can spell a special token. It views its arguments.
class ChatTokenizer {
 public:
  // A base model has no `format`. It takes one prompt. The last answer ends with `end_id` unless
  // the format has a special token after it.
  ChatTokenizer(const Tokenizer& tokenizer, const ChatFormat* format,
                const TokenizeOptions& options, std::optional<int32_t> end_id);

  // The conversation, and then the opening of the assistant's turn.
  ChatTokens EncodePrompt(std::span<const Message> messages) const;
  // A conversation whose last message is the assistant's. The ids start with those that
  // EncodePrompt gives for the others, and stop at the answer's end token. An end token that is
  // spelled at the end of an answer is dropped, since the format adds its own.
  ChatTokens EncodeAnswered(std::vector<Message> messages) const;

 private:
  std::vector<subwords::Token> Tokenize(const ChatText& chat) const;
  ChatTokens Encode(const ChatText& chat, bool stops_after_answer) const;
  ChatTokens EncodeWithoutFormat(std::span<const Message> messages) const;
  // The first special token of the format's text after an answer.
  std::optional<subwords::Token> FindEndOfAnswer() const;
  void DropEndTokens(std::string& answer) const;

  const Tokenizer& tokenizer_;
  const ChatFormat* format_;
  TokenizeOptions options_;
  std::optional<int32_t> end_id_;
};

}  // namespace paddle_lite
