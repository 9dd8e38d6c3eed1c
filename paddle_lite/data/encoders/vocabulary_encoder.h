// The base classes of the encoders that map strings to ids: `text`, `category` and `label`.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "layers/option_error.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/vocabulary.h"

namespace paddle_lite {

class VocabularyEncoder : public Encoder {
 public:
  EncoderTraits traits() const override { return {.grows = learns()}; }
  NameRules name_rules() const override { return names_->rules(); }
  void ExpectIds() override;
  void SetKeepCase(bool keep_case) override;
  void Save(const std::string& prefix, NamedTensors& tensors) const override;
  void Load(const std::string& prefix, const Safetensors& file) override;

 protected:
  // The size that a vocabulary is assumed to have before it is learned.
  static constexpr int32_t kPlaceholderSize = 2;

  // For the constructor of an encoder of names, once it has its column. Words are compared exactly.
  void CompareByKey();
  NameVocabulary& names() { return *names_; }
  const NameVocabulary& names() const { return *names_; }
  Vocabulary& vocabulary() { return names_->spellings(); }
  const Vocabulary& vocabulary() const { return names_->spellings(); }
  // The field's one value. A list of one item is accepted; for a longer one, the error has
  // `advice`.
  std::string_view OneValue(const Fields& fields, std::string_view advice) const;

  std::shared_ptr<NameVocabulary>& shared_names() { return names_; }

 private:
  std::shared_ptr<NameVocabulary> names_ = std::make_shared<NameVocabulary>();
};

// Accepts out-of-vocabulary strings, which get id 0. With `buckets` there is no vocabulary, and
// every string is hashed to an id (the hashing trick).
class OpenVocabularyEncoder : public VocabularyEncoder {
 public:
  static constexpr int32_t kUnseen = 0;

  // `block` is the config block's path, for errors.
  template <typename Block>
  OpenVocabularyEncoder(const std::string& block, const Block& config)
      : min_count_(PositiveOption(block + ".min_count", config.min_count())),
        max_size_(PositiveOption(block + ".max_size", config.max_size())),
        buckets_(config.has_buckets() ? PositiveOption(block + ".buckets", config.buckets()) : 0) {
    RequireOption(!config.has_buckets() || !(config.has_min_count() || config.has_max_size()),
                  block + ".buckets",
                  "with buckets there is no vocabulary, so min_count and max_size do not apply");
  }

  bool learns() const override { return buckets_ == 0; }
  bool JoinVocabulary(Encoder& other) override;
  std::shared_ptr<NameVocabulary>* open_vocabulary() override { return &shared_names(); }
  void FinishLearning() override { names().KeepCommonest(min_count_, max_size_, columns()[0]); }
  void Describe(DataLayerConfig& data) const override;
  std::string NameOf(int32_t id) const override;
  bool IsItem(int32_t id) const override {
    return !learns() || (id != kUnseen && id <= vocabulary().size());
  }

 protected:
  void Count(std::string_view word) { vocabulary().Count(word, max_size_); }
  // A held-out id does not count, but it too may differ from another by case alone.
  void CountName(std::string_view name, bool held_out) {
    if (!held_out || names().holds_ids()) vocabulary().Count(name, max_size_, held_out ? 0 : 1);
  }
  int32_t IdOf(std::string_view word) const;

 private:
  int32_t min_count_;
  int32_t max_size_;
  int32_t buckets_;
};

}  // namespace paddle_lite
