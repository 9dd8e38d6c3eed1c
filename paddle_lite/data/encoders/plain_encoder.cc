// Reads floats or ids as they are, for a data layer that has only a shape or a vocab_size.

#include <bit>
#include <optional>

#include "base/check.h"
#include "math/id_range.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/field_parser.h"

namespace paddle_lite {
namespace {

class PlainEncoder : public Encoder {
 public:
  explicit PlainEncoder(const LayerConfig& layer) : config_(layer.data()) {
    ChooseColumns(layer, "data", {}, {});
  }

  bool learns() const override { return false; }
  NameRules name_rules() const override { return NameRules::kKeepCase; }  // The id 7.0 is 7.
  void Describe(DataLayerConfig& /*data*/) const override {}

  void Encode(const Fields& fields, EncodingTally& /*tally*/,
              std::vector<int32_t>& words) const override {
    std::optional<std::vector<std::string>> items;
    if (!fields.decimal_comma) items = ParseListLiteral(fields.values[0]);
    if (!items) items = SplitField(fields.values[0], ' ');
    const int64_t width = Width();
    if (config_.sequence() ? std::ssize(*items) % width != 0 : std::ssize(*items) != width) {
      Fail(
          "{}: expected {}{} values in a list or with spaces between them, got {}. To read other "
          "columns, give the data layer a `numbers`, `text`, `category` or `label` block",
          columns()[0].Describe(), config_.sequence() ? "a multiple of " : "", width,
          items->size());
    }
    for (const std::string& item : *items) {
      words.push_back(config_.has_vocab_size() ? ReadId(item)
                                               : std::bit_cast<int32_t>(ReadFloat(item, fields)));
    }
  }

  void EncodeBlank(const Fields& /*fields*/, std::vector<int32_t>& words) const override {
    if (config_.sequence()) return;
    words.insert(words.end(), Width(), config_.has_vocab_size() ? config_.first_id() : 0);
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    config_.has_vocab_size() ? Encoder::Unpack(words, column) : UnpackFloats(words, column);
  }

 private:
  int64_t Width() const {
    return ElementCount({config_.shape().data(), config_.shape().data() + config_.shape_size()});
  }

  int32_t ReadId(const std::string& item) const {
    const IdRange range{config_.first_id(), config_.vocab_size()};
    const std::optional<int64_t> id = ParseExactly<int64_t>(KeyUnder(name_rules(), item));
    if (!id) {
      Fail("{}: expected an integer id, got \"{:.60}\"; for names, use `category` or `label`",
           columns()[0].Describe(), item);
    }
    if (!range.Contains(*id)) Fail("{}: {}", columns()[0].Describe(), range.DescribeOutside(*id));
    return static_cast<int32_t>(*id);
  }

  float ReadFloat(const std::string& item, const Fields& fields) const {
    const std::optional<double> with_comma =
        fields.decimal_comma && item.find('.') == std::string::npos ? ScanNumber(item).with_comma
                                                                    : std::nullopt;
    const std::optional<double> value = with_comma ? with_comma : ParseNumber(item, columns()[0]);
    if (!value) {
      Fail("{}: a value is missing; a `numbers` block would fill in the column's mean",
           columns()[0].Describe());
    }
    return static_cast<float>(*value);
  }

  DataLayerConfig config_;
};

}  // namespace

std::unique_ptr<Encoder> MakePlainEncoder(const LayerConfig& layer) {
  return std::make_unique<PlainEncoder>(layer);
}

}  // namespace paddle_lite
