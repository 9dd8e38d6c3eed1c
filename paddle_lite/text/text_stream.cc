#include "paddle_lite/text/text_stream.h"

#include "paddle_lite/text/characters.h"

namespace paddle_lite {

TextStream::TextStream(const Tokenizer& tokenizer, std::span<const int32_t> prompt)
    : tokenizer_(&tokenizer),
      ids_(prompt.begin(), prompt.end()),
      given_count_(prompt.size()),
      given_text_(tokenizer.Decode(prompt)) {}

void TextStream::Append(int32_t id, std::string& text) {
  constexpr size_t kMaxWaiting = 32;  // After so many tokens, the bytes are simply not UTF-8.
  if (tokenizer_->IsSpecial(id) || tokenizer_->TokenOf(id).empty()) return;
  ids_.push_back(id);
  const std::string decoded = tokenizer_->Decode(ids_);
  if (decoded.ends_with(subwords::kReplacementCharacter) &&
      ids_.size() - given_count_ < kMaxWaiting)
    return;
  Give(decoded, text);
}

void TextStream::Flush(std::string& text) {
  if (ids_.size() > given_count_) Give(tokenizer_->Decode(ids_), text);
}

void TextStream::Give(const std::string& decoded, std::string& text) {
  ids_.erase(ids_.begin(), ids_.begin() + static_cast<std::ptrdiff_t>(given_count_));
  const std::string alone = tokenizer_->Decode(ids_);
  text += decoded.starts_with(given_text_) ? decoded.substr(given_text_.size()) : alone;
  given_count_ = ids_.size();
  given_text_ = alone;
}

}  // namespace paddle_lite
