#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/text/answer_syntax.h"
#include "paddle_lite/text/messages.h"
#include "paddle_lite/text/tokenizer.h"
#include "proto/layer_config.pb.h"

namespace paddle_lite {

class ChatTokenizer;

// Encodes a text, or a pair of texts, as the ids of a subword tokenizer. The tokenizer is loaded
// from the tensor `<layer>.tokenizer`, or else learned from the training data.
class SubwordEncoder : public Encoder, public WordReader, public PromptEncoder {
 public:
  // For a layer with a `subwords` block that has no token_types_of.
  explicit SubwordEncoder(const LayerConfig& layer);
  // For a layer with `subwords { token_types_of }`. `encoders` has the layer that it names.
  static std::unique_ptr<SubwordEncoder> ForTokenTypes(const LayerConfig& layer,
                                                       const Encoders& encoders);

  bool has_tokenizer() const;
  // Throws if none has been loaded or learned.
  const Tokenizer& tokenizer() const;
  // The options for a text that is the whole input.
  TokenizeOptions Options() const;
  std::optional<int32_t> FindEndId() const override;
  std::vector<int32_t> EncodePrompt(std::string_view prompt,
                                    std::vector<std::string>& unseen) const override;
  // A token may be part of a character, so a TextStream does better for a whole text.
  void AppendText(int32_t id, std::string& text) const override {
    text += tokenizer().Decode({&id, 1});
  }
  // The ids of a conversation, which end with the opening of the assistant's turn.
  std::vector<int32_t> EncodeChat(const Conversation& conversation) const;
  // How the model writes the calls of tools. Throws if they cannot be read.
  const CallSyntax& call_syntax() const;
  // How the model marks its reasoning in the answer to a prompt that EncodeChat gave.
  ReasoningSyntax ReasoningSyntaxAfter(std::span<const int32_t> prompt) const;
  // Whether the layer was trained on conversations, or on prompts and their completions.
  bool reads_chats() const { return config_.chat(); }
  // 0 for no limit.
  int32_t max_length() const { return config_.max_length(); }

  EncoderTraits traits() const override;
  // It gives the token after each of this one's.
  std::unique_ptr<Encoder> Shifted() const override;
  bool learns() const override { return output_ == Output::kIds; }
  bool JoinVocabulary(Encoder& other) override;
  void Learn(const Fields& fields, bool held_out) override;
  void FinishLearning() override;
  void Save(const std::string& prefix, NamedTensors& tensors) const override;
  void Load(const std::string& prefix, const Safetensors& file) override;
  void Describe(DataLayerConfig& data) const override;
  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override;
  std::string NameOf(int32_t id) const override;
  WordAlignment AlignWords(const Sentence& sentence) const override;

 private:
  enum class Output : uint8_t { kIds, kNextIds, kTokenTypes };
  struct SharedTokenizer;

  SharedTokenizer& shared() const;
  int32_t EndId() const;
  // Returns `text` or a view of `buffer`.
  std::string_view WithPrefix(std::string_view text, std::string& buffer) const;
  void CheckOptionsAgainstTokenizer() const;
  // The options for text that stands in a chat or a pair.
  TokenizeOptions OptionsWithinTemplate() const;
  void TallyLongText(const TokenizedText& text, bool keeps_rest, EncodingTally& tally) const;
  void AppendNextIds(const TokenizedText& text, std::vector<int32_t>& words) const;
  // It is made on first use, so a template that cannot be parsed fails only chats.
  const ChatTokenizer& chat_tokenizer() const;
  void EncodeChatRow(const Fields& fields, EncodingTally& tally, std::vector<int32_t>& words) const;

  std::string layer_;  // The name of the layer whose tokenizer this is.
  SubwordsConfig config_;
  Output output_ = Output::kIds;
  int32_t type_count_ = 2;  // The number of ids, if the output is token types.
  std::shared_ptr<SharedTokenizer> shared_;
};

}  // namespace paddle_lite
