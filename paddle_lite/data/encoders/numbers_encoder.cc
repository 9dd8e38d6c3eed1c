// The `numbers` block: one float from each column, standardized, with the mean for missing values.

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "base/check.h"
#include "paddle_lite/data/encoders/column_statistics.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/field_parser.h"

namespace paddle_lite {
namespace {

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
    restores_to_doubles_ = HasLargeMean();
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
    restores_to_doubles_ = HasLargeMean();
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

  bool RestoresToDoubles() const override { return restores_to_doubles_; }

 private:
  bool HasLargeMean() const {
    for (size_t i = 0; standardize_ && i < means_.size(); ++i) {
      if (NeedsDoubles(means_[i], deviations_[i])) return true;
    }
    return false;
  }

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
  bool restores_to_doubles_ = false;
  std::vector<ColumnStatistics> statistics_;  // Empty in a loaded model.
  std::vector<double> means_;
  std::vector<double> deviations_;
};

}  // namespace

std::unique_ptr<Encoder> MakeNumbersEncoder(const LayerConfig& layer, NumberRole role) {
  return std::make_unique<NumbersEncoder>(layer, role);
}

}  // namespace paddle_lite
