#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/data/encoders/vocabulary_encoder.h"
#include "paddle_lite/data/tag_scheme.h"
#include "paddle_lite/data/word_cutter.h"

namespace paddle_lite {

// The `tags` block: a class id for each step. With `of`, a word's tag goes to its first step in
// that layer, and the other steps get kIgnoredId.
class TagsEncoder : public VocabularyEncoder {
 public:
  TagsEncoder(const LayerConfig& layer, const Encoders& earlier);

  // The encoder of the tagged words. Null without `of`.
  const Encoder* source() const { return source_.get(); }
  // Only with `of`.
  const WordReader& word_reader() const { return *source_->traits().words; }
  TagScheme Scheme() const;
  // The words of a field of the source's column. A text is cut as the training words were.
  Sentence CutWords(std::string_view field) const;
  // The id of each tag in a field of test data, where a tag may be unknown.
  std::vector<int32_t> TestIdsOf(std::string_view field) const;

  void Learn(const Fields& fields, bool held_out) override;
  void FinishLearning() override;
  std::vector<std::string> Warnings() const override;
  void Save(const std::string& prefix, NamedTensors& tensors) const override;
  void Load(const std::string& prefix, const Safetensors& file) override;
  void Describe(DataLayerConfig& data) const override;
  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override;
  std::string NameOf(int32_t id) const override;
  EncoderTraits traits() const override {
    return {.grows = true, .has_names = true, .gives_ignored_ids = true, .tags = this};
  }

 private:
  int32_t count() const { return vocabulary().size() > 0 ? vocabulary().size() : kPlaceholderSize; }
  // A model with exact NameRules keeps its own rules for tags and for cutting text too.
  bool is_exact() const { return name_rules() == NameRules::kExact; }
  // A list of categories is cut at its separator, and not into words.
  bool cuts_text() const { return !is_exact() && source_ && source_->columns()[0].keeps_lists; }
  std::vector<std::string> TagsOf(std::string_view field) const;
  void ChooseShownNames();
  // The tag that keeps tags such as B-PER from marking spans, if there is one.
  std::optional<int32_t> FindOddTag() const;
  int32_t IdOf(const std::string& tag, EncodingTally& tally) const;

  TagsConfig config_;
  std::shared_ptr<const Encoder> source_;
  WordCutter cutter_;
  std::vector<std::string> shown_;   // For each id. A type has one spelling in all its tags.
  std::optional<int32_t> mistyped_;  // Found in learning, and refused once its line is known.
};

}  // namespace paddle_lite
