// Writes a conversation as one text, in a model's chat format.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "paddle_lite/text/token.h"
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

// With `opens_answer` the text ends with the generation prompt. Throws if the format has no place
// for one of the messages.
ChatText RenderChat(const ChatFormat& format, std::span<const Message> messages, bool opens_answer);

}  // namespace paddle_lite
