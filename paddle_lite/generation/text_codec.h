#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/encoders/subword_encoder.h"
#include "paddle_lite/network/graph.h"
#include "paddle_lite/text/tokenizer.h"
#include "proto/requests/generate.pb.h"

namespace paddle_lite {

inline bool IsChat(const schema::GenerateRequest& options) {
  return options.chat() || options.has_messages();
}

// Converts between text and the ids of a language model's data layer, which has tokens, subwords or
// plain ids.
class TextCodec {
 public:
  explicit TextCodec(const Node& feed);

  const SubwordEncoder* subwords() const { return subwords_; }
  const IdRange& range() const { return range_; }
  const Encoder& encoder() const { return encoder_; }

  // The ids of a request's prompt or conversation; there is at least one. Tokens that training did
  // not see are added to `unseen`.
  std::vector<int32_t> EncodePrompt(const schema::GenerateRequest& options,
                                    std::vector<std::string>& unseen) const;
  // One token's text, with no others around it.
  std::string TextOf(int32_t id) const;
  // What a token adds in the middle of a text, or the spelling of a special one; see
  // Generator::TokenBytes.
  std::string BytesOf(int32_t id) const;
  // For a model without subwords: appends a token's text, with a space before it if it needs one.
  void AppendText(int32_t id, std::string& text) const;

 private:
  std::vector<int32_t> EncodeChat(const schema::GenerateRequest& options) const;

  IdRange range_;
  const Encoder& encoder_;
  const PromptEncoder* prompts_;  // Null for a model that was trained on ids.
  const SubwordEncoder* subwords_;
};

// The text of one sample, which grows by a token at a time and ends before the first stop string.
class SampleText {
 public:
  // The codec and the options must outlive this.
  SampleText(const TextCodec& codec, const schema::GenerateRequest& options,
             std::span<const int32_t> prompt);

  // Each of these adds to `settled` the text that can no longer turn out to be part of a stop
  // string. It is whole characters. They return whether a stop string has come.
  bool Append(int32_t id, std::string& settled);
  bool Finish(std::string& settled);
  // What the token would add to the text. Call it before each Append, or never.
  std::string BytesOfNext(int32_t id);

 private:
  bool Settle(bool is_finished, std::string& settled);

  const TextCodec& codec_;
  const google::protobuf::RepeatedPtrField<std::string>& stops_;
  std::optional<TextStream> stream_;
  // It may start with the prompt, which decides the space before the first word.
  std::string text_;
  size_t settled_ = 0;
  bool follows_a_token_ = false;  // Of subwords. A text's first token may lose its space.
};

}  // namespace paddle_lite
