// The `category` block: one id for a categorical value, such as a user or a country; or with
// `multiple`, a sequence of them.

#include "paddle_lite/data/encoders/field_parser.h"
#include "paddle_lite/data/encoders/vocabulary_encoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

class CategoryEncoder : public OpenVocabularyEncoder {
 public:
  explicit CategoryEncoder(const LayerConfig& layer)
      : OpenVocabularyEncoder("data.category", layer.data().category()),
        has_amounts_(layer.data().category().amounts()) {
    ChooseColumn(layer, "data.category", layer.data().category());
    if (has_amounts_) first_column().type = CellType::kNumber;
    CompareByKey();
  }

  void Learn(const Fields& fields, bool held_out) override {
    std::string amount;
    CountName(ValueOf(fields, amount), held_out);
  }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    std::string amount;
    const std::string_view value = ValueOf(fields, amount);
    words.push_back(IdOf(value));
    // A new amount is nothing unusual.
    if (!IsItem(words.back()) && !has_amounts_) tally.unseen_values[this].Add(value);
  }

  EncoderTraits traits() const override { return {.grows = learns(), .has_names = true}; }

 private:
  // An amount is written to `amount`, in one spelling for each number.
  std::string_view ValueOf(const Fields& fields, std::string& amount) const {
    if (has_amounts_) {
      // Adding 0 turns -0 into 0.
      if (const std::optional<double> number = ParseNumber(fields.values[0], columns()[0]))
        amount = fmt::format("{}", *number + 0.0);
      return amount;
    }
    return OneValue(fields,
                    "set `multiple: true` on the category, or for prose use a `text` block");
  }

  bool has_amounts_;
};

class CategoryListEncoder : public OpenVocabularyEncoder, public WordReader {
 public:
  explicit CategoryListEncoder(const LayerConfig& layer)
      : OpenVocabularyEncoder("data.category", layer.data().category()),
        config_(layer.data().category()) {
    ChooseColumn(layer, "data.category", config_);
    CompareByKey();
    RequireOption(config_.separator().size() == 1, "data.category.separator",
                  "expected one ASCII character as the separator");
  }

  void Learn(const Fields& fields, bool held_out) override {
    for (const std::string& value : ValuesOf(fields.values[0])) CountName(value, held_out);
  }

  void Describe(DataLayerConfig& data) const override {
    OpenVocabularyEncoder::Describe(data);
    data.set_sequence(true);
  }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    for (const std::string& value : ValuesOf(fields.values[0])) {
      words.push_back(IdOf(value));
      if (!IsItem(words.back())) tally.unseen_tokens.Add(value);
    }
  }

  EncoderTraits traits() const override {
    return {.grows = learns(), .has_names = true, .words = this};
  }
  Sentence ReadWords(std::string_view field) const override {
    const std::vector<std::string> values = ValuesOf(Trim(field));
    return Sentence::IsList(field) ? Sentence::OfWords(values) : Sentence::Locate(values, field);
  }

 private:
  // Without a separator of the user's choice, "a|b" could be one name or two.
  std::vector<std::string> ValuesOf(std::string_view field) const {
    const size_t at = field.find_first_of(",;|");
    if (!config_.has_separator() && at != std::string_view::npos && !field.starts_with(kListMark) &&
        !ParseListLiteral(field)) {
      Fail(
          "{0}: values are split at spaces, but \"{1:.60}\" has a \"{2}\". In the category block, "
          "set "
          "`separator: \"{2}\"`, or `separator: \" \"` if it is part of a value",
          columns()[0].Describe(), field, field[at]);
    }
    return ReadList(field, config_.separator()[0]);
  }

  CategoryConfig config_;
};

}  // namespace

std::unique_ptr<Encoder> MakeCategoryEncoder(const LayerConfig& layer) {
  RequireOption(!layer.data().category().multiple() || !layer.data().category().amounts(),
                "data.category.amounts", "expected either `amounts` or `multiple`, got both");
  if (layer.data().category().multiple()) return std::make_unique<CategoryListEncoder>(layer);
  RequireOption(!layer.data().category().has_separator(), "data.category.separator",
                "a separator needs `multiple: true`");
  return std::make_unique<CategoryEncoder>(layer);
}

}  // namespace paddle_lite
