#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/text/tokenizer.h"

namespace paddle_lite {

// Decodes generated tokens one at a time. A token's text can depend on the token before it, and a
// character can be spread over several, so tokens cannot simply be decoded alone.
class TextStream {
 public:
  // The tokenizer must outlive this.
  TextStream(const Tokenizer& tokenizer, std::span<const int32_t> prompt);

  // Appends the text that `id` completes, which is always whole characters and may be none.
  void Append(int32_t id, std::string& text);
  // Appends the text of the tokens that are still waiting. A cut character becomes U+FFFD.
  void Flush(std::string& text);

 private:
  // `decoded` is the text of all of ids_.
  void Give(const std::string& decoded, std::string& text);

  const Tokenizer* tokenizer_;
  // The last tokens whose text was given out, and then those that are waiting.
  std::vector<int32_t> ids_;
  size_t given_count_;
  std::string given_text_;
};

}  // namespace paddle_lite
