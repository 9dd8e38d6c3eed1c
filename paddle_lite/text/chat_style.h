// What a chat template does, learned by rendering small conversations with it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/text/answer_syntax.h"
#include "paddle_lite/text/chat_template.h"
#include "paddle_lite/text/tokenizer.h"

namespace paddle_lite {

struct ChatStyle {
  bool has_system_role = false;
  bool lists_tools = false;
  bool writes_calls = false;  // Never without lists_tools.
  bool takes_arguments_as_text = false;
  bool needs_short_ids =
      false;  // Mistral's templates refuse an id that is not nine characters long.
  // The texts that the template writes in front of answers, with the most telling one first.
  std::vector<std::string> answer_openings;
  // The special tokens that end an answer, with calls or without.
  std::vector<std::string> end_tokens;
  // A template may end only the last answer with one of those, and the others with this one.
  std::string earlier_end_token;
  // As they stand in the text. In reasoning_syntax, their special tokens are marked.
  std::string reasoning_opening;
  std::string reasoning_closing;
  ReasoningSyntax reasoning_syntax;
  std::optional<CallSyntax> call_syntax;
};

// A template that refuses one of the conversations is taken to lack what that one asks about.
ChatStyle LearnChatStyle(const ChatTemplate& chat_template, const Tokenizer& tokenizer);

// What the format writes after a last answer. It is empty if the format cannot be used.
std::string FindTextAfterAnswer(const ChatFormat& format);

}  // namespace paddle_lite
