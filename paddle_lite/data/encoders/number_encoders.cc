#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "base/check.h"
#include "math/id_range.h"
#include "paddle_lite/data/encoders/column_statistics.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/field_parser.h"
#include "paddle_lite/data/encoders/learned_tensors.h"

namespace paddle_lite {
namespace {

// The `numbers` block: one float from each column, standardized, with the mean for missing values.
class NumbersEncoder : public Encoder {
 public:
  NumbersEncoder(const LayerConfig& layer, NumberRole role)
      : standardize_(layer.data().numbers().standardize() && role <= NumberRole::kTarget),
        role_(role) {
    const NumbersConfig& config = layer.data().numbers();
    ChooseColumns(layer, "data.numbers", {config.column().begin(), config.column().end()},
                  {config.position().begin(), config.position().end()});
    for (ColumnRef& column : mutable_columns()) column.type = CellType::kNumber;
    means_.resize(columns().size());
    deviations_.resize(columns().size());
  }

  void Learn(const Fields& fields, bool held_out) override {
    statistics_.resize(means_.size());
    for (size_t i = 0; i < means_.size() && !held_out; ++i) {
      if (const std::optional<double> value = Read(fields, i)) statistics_[i].Add(*value);
    }
  }

  void FinishLearning() override {
    statistics_.resize(means_.size());
    for (size_t i = 0; i < means_.size(); ++i) {
      const ColumnStatistics& column = statistics_[i];
      Require(column.count() > 0, "{} has no number in any row", columns()[i].Describe());
      means_[i] = column.mean();
      deviations_[i] = column.Scale();
    }
  }

  std::vector<std::string> Warnings() const override {
    constexpr double kSmallestSpreadInFloat32 = 1e-6;  // Relative to the mean.
    for (size_t i = 0; i < statistics_.size(); ++i) {
      const ColumnStatistics& column = statistics_[i];
      if (column.range() == 0) continue;
      if (standardize_ && column.IsConstantUpToRounding()) {
        return {fmt::format("{} differs from {:g} only by rounding, so it counts as constant",
                            columns()[i].Describe(), column.mean())};
      }
      if (!standardize_ && role_ <= NumberRole::kTarget && !column.IsConstantUpToRounding() &&
          column.deviation() < kSmallestSpreadInFloat32 * std::abs(column.mean())) {
        return {
            fmt::format("{} varies too little around {:g} for float32 to tell its values "
                        "apart; remove `standardize: false`",
                        columns()[i].Describe(), column.mean())};
      }
    }
    return {};
  }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    SaveDoubles(prefix + "mean", means_, tensors);
    SaveDoubles(prefix + "deviation", deviations_, tensors);
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    LoadDoubles(file, prefix + "mean", means_);
    LoadDoubles(file, prefix + "deviation", deviations_);
  }

  void Describe(DataLayerConfig& data) const override { data.add_shape(std::ssize(means_)); }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    for (size_t i = 0; i < means_.size(); ++i) {
      const std::optional<double> read = Read(fields, i);
      tally.missing_numbers += read ? 0 : 1;
      const double value = read.value_or(means_[i]);
      const auto input =
          static_cast<float>(standardize_ ? (value - means_[i]) / deviations_[i] : value);
      if (!std::isfinite(input)) {
        Fail("{}: {} is so far from the training data that standardizing it overflows a float",
             columns()[i].Describe(), value);
      }
      words.push_back(std::bit_cast<int32_t>(input));
    }
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    UnpackFloats(words, column);
  }

  double Restore(double value, int64_t index) const override {
    return standardize_ ? value * deviations_[index] + means_[index] : value;
  }

  bool RestoresToDoubles() const override {
    for (size_t i = 0; standardize_ && i < means_.size(); ++i) {
      if (NeedsDoubles(means_[i], deviations_[i])) return true;
    }
    return false;
  }

 private:
  std::optional<double> Read(const Fields& fields, size_t i) const {
    const std::optional<double> value = ParseNumber(fields.values[i], columns()[i]);
    if (role_ == NumberRole::kProbability && value && (*value < 0 || *value > 1)) {
      Fail("{}: a cross-entropy's target should be from 0 to 1, got {}", columns()[i].Describe(),
           *value);
    }
    if (role_ == NumberRole::kWeight && (!value || *value < 0)) {
      Fail("{}: expected a weight of at least 0, got \"{:.60}\"", columns()[i].Describe(),
           fields.values[i]);
    }
    if (role_ != NumberRole::kInput && !value) {
      Fail("{}: the value is missing, but every row needs its target{}", columns()[i].Describe(),
           AdviceOnMissingTarget(columns()[i], fields));
    }
    return value;
  }

  bool standardize_;
  NumberRole role_;
  std::vector<ColumnStatistics> statistics_;  // Empty in a loaded model.
  std::vector<double> means_;
  std::vector<double> deviations_;
};

// Reads floats or ids as they are, for a data layer that has only a shape or a vocab_size.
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

std::unique_ptr<Encoder> MakeNumbersEncoder(const LayerConfig& layer, NumberRole role) {
  return std::make_unique<NumbersEncoder>(layer, role);
}

std::unique_ptr<Encoder> MakePlainEncoder(const LayerConfig& layer) {
  return std::make_unique<PlainEncoder>(layer);
}

}  // namespace paddle_lite
