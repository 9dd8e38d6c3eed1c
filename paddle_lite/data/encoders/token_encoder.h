#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/vocabulary.h"

namespace paddle_lite {

// A language model's text, as the ids that it reads or those that it should predict from them.
class TokenEncoder : public Encoder {
 public:
  static constexpr int32_t kUnseen = 0;
  static constexpr int32_t kMark = 1;  // Stands before a string's start and after its end.

  // For a layer with a `tokens` block.
  explicit TokenEncoder(const LayerConfig& layer);
  // For a layer that is this one `shifted`. The two have one vocabulary.
  std::unique_ptr<TokenEncoder> Shifted() const;

  // 0 for strings.
  int window() const { return config_.window(); }

  // The ids that generation starts from. Tokens that training did not see are added to `unseen`.
  std::vector<int32_t> EncodePrompt(std::string_view prompt,
                                    std::vector<std::string>& unseen) const;
  // Words get spaces between them, except where punctuation or their script has none.
  void AppendText(int32_t id, std::string& text) const;

  bool learns() const override { return !is_shifted_; }
  bool grows() const override { return learns(); }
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
  bool has_names() const override { return true; }

 private:
  static constexpr int32_t kFirstToken = 2;

  template <typename Body>
  void ForEachToken(std::string_view text, const Body& body) const;
  int32_t IdOf(std::string_view token) const;

  TokensConfig config_;
  bool is_shifted_ = false;
  std::shared_ptr<Vocabulary> vocabulary_ = std::make_shared<Vocabulary>();
};

}  // namespace paddle_lite
