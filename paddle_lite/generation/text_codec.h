#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/encoders/subword_encoder.h"
#include "paddle_lite/network/graph.h"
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
  // The ids of a piece of text, perhaps after a start mark. None for a model of plain ids.
  std::vector<int32_t> EncodeText(std::string_view text) const;
  std::string DecodeText(std::span<const int32_t> ids) const;
  // One token's text, with no others around it.
  std::string TextOf(int32_t id) const;
  // What a token adds in the middle of a text, or the spelling of a special one; see
  // Generator::TokenBytes.
  std::string BytesOf(int32_t id) const;
  // For a model without subwords: appends a token's text, with a space before it if it needs one.
  void AppendText(int32_t id, std::string& text) const;

 private:
  std::vector<int32_t> EncodeChat(const schema::GenerateRequest& options) const;
  std::vector<int32_t> ReadPromptIds(const schema::GenerateRequest& options) const;

  IdRange range_;
  const Encoder& encoder_;
  const PromptEncoder* prompts_;  // Null for a model that was trained on ids.
  const SubwordEncoder* subwords_;
};

}  // namespace paddle_lite
