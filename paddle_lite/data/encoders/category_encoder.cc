// The `category` block: one id for a categorical value, such as a user or a country.

#include "paddle_lite/data/encoders/spellings.h"
#include "paddle_lite/data/encoders/vocabulary_encoder.h"

namespace paddle_lite {
namespace {

class CategoryEncoder : public OpenVocabularyEncoder {
 public:
  explicit CategoryEncoder(const LayerConfig& layer)
      : OpenVocabularyEncoder("data.category", layer.data().category()) {
    ChooseColumn(layer, "data.category", layer.data().category());
  }

  void Learn(const Fields& fields, bool held_out) override {
    if (!held_out) Count(ValueOf(fields));
  }

  std::vector<std::string> Warnings() const override {
    const auto duplicates = SpellingIndex(vocabulary()).DescribeDuplicates();
    if (!duplicates) return {};
    return {columns()[0].Describe() + ": " + *duplicates};
  }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    words.push_back(IdOf(ValueOf(fields)));
    if (!IsItem(words.back())) tally.unseen_values[this].Add(ValueOf(fields));
  }

  bool has_names() const override { return true; }

 private:
  std::string_view ValueOf(const Fields& fields) const {
    return OneValue(fields, "a `text` block reads any number of values");
  }
};

}  // namespace

std::unique_ptr<Encoder> MakeCategoryEncoder(const LayerConfig& layer) {
  return std::make_unique<CategoryEncoder>(layer);
}

}  // namespace paddle_lite
