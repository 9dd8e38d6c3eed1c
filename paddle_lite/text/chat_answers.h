// Finds the assistant's answers in a rendered conversation, from the origins of its bytes. An
// answer runs from the end of the generation prompt through its end token.
#pragma once

#include <span>
#include <vector>

#include "paddle_lite/text/chat_style.h"
#include "paddle_lite/text/jinja/traced_text.h"
#include "paddle_lite/text/token.h"
#include "paddle_lite/types/message.h"

namespace paddle_lite {

// The answers among the messages of a prompt, but for those that are empty or have the weight 0.
std::vector<subwords::ByteRange> FindEarlierAnswers(const jinja::TracedText& prompt,
                                                    std::span<const Message> messages,
                                                    const ChatStyle& style);

struct LastAnswer {
  jinja::TracedText text;
  bool has_end_token;
};

// What the model has to write after the prompt. `whole` is the text of all the messages, and
// `prompt` that of all but the last. A template may write the earlier ones differently in the two.
LastAnswer FindLastAnswer(const jinja::TracedText& prompt, const jinja::TracedText& whole,
                          std::span<const Message> messages, const ChatStyle& style);

}  // namespace paddle_lite
