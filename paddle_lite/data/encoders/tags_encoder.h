#pragma once

#include "paddle_lite/data/encoders/vocabulary_encoder.h"
#include "paddle_lite/data/tag_scheme.h"

namespace paddle_lite {

// The `tags` block: a class id for each step. With `of`, a word's tag goes to its first step in
// that layer, and the other steps get kIgnoredId.
class TagsEncoder : public VocabularyEncoder {
 public:
  TagsEncoder(const LayerConfig& layer, const Encoders& earlier);

  // The encoder of the tagged words. Null without `of`.
  const Encoder* source() const { return source_.get(); }
  TagScheme Scheme() const;

  void Learn(const Fields& fields, bool held_out) override;
  void FinishLearning() override;
  std::vector<std::string> Warnings() const override;
  void Describe(DataLayerConfig& data) const override;
  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override;
  std::string NameOf(int32_t id) const override;
  bool has_names() const override { return true; }
  bool gives_ignored_ids() const override { return true; }

 private:
  int32_t count() const { return vocabulary().size() > 0 ? vocabulary().size() : kPlaceholderSize; }
  std::vector<std::string> TagsOf(const Fields& fields) const;
  int32_t IdOf(const std::string& tag, EncodingTally& tally) const;

  TagsConfig config_;
  std::shared_ptr<const Encoder> source_;
};

}  // namespace paddle_lite
