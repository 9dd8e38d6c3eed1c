#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/vocabulary.h"

namespace paddle_lite {

// The `tokens` block, which gives a language model's input ids, and `shifted`, which gives its
// next-token targets.
class TokenEncoder : public Encoder, public PromptEncoder {
 public:
  static constexpr int32_t kUnseen = 0;
  static constexpr int32_t kMark = 1;  // The start token, which is also the end token.

  // For a layer with a `tokens` block.
  explicit TokenEncoder(const LayerConfig& layer);

  std::vector<int32_t> EncodePrompt(std::string_view prompt,
                                    std::vector<std::string>& unseen) const override;
  // Running text has no end.
  std::optional<int32_t> FindEndId() const override {
    return window() == 0 ? std::optional(kMark) : std::nullopt;
  }
  void AppendText(int32_t id, std::string& text) const override;

  EncoderTraits traits() const override {
    return {.grows = learns(), .has_names = true, .prompts = this, .own_tokens = vocabulary_.get()};
  }
  std::unique_ptr<Encoder> Shifted() const override;
  bool learns() const override { return !is_shifted_; }
  bool JoinVocabulary(Encoder& other) override;
  void Learn(const Fields& fields, bool held_out) override;
  void FinishLearning() override;
  void Save(const std::string& prefix, NamedTensors& tensors) const override;
  void Load(const std::string& prefix, const Safetensors& file) override;
  void Describe(DataLayerConfig& data) const override;
  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override;
  std::string NameOf(int32_t id) const override;
  bool IsItem(int32_t id) const override { return id != kUnseen; }

 private:
  static constexpr int32_t kFirstToken = 2;

  // The length of a window of running text, or 0 if each line or field is a sample.
  int window() const { return config_.window(); }
  template <typename Body>
  void ForEachToken(std::string_view text, const Body& body) const;
  int32_t IdOf(std::string_view token) const;

  TokensConfig config_;
  bool is_shifted_ = false;
  std::shared_ptr<Vocabulary> vocabulary_ = std::make_shared<Vocabulary>();
  std::shared_ptr<WordRules> rules_ = std::make_shared<WordRules>(kLatestWordRules);
};

}  // namespace paddle_lite
