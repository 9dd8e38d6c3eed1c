// The encoders that read numbers: `numbers`, and that of a layer with no preprocessing.

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <set>

#include "layers/option_error.h"
#include "math/id_range.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// Unlike strtod, it ignores the host's locale.
template <typename T>
std::optional<T> ParseWhole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

// Nothing, if the field says that the value is missing.
std::optional<double> ParseNumber(const std::string& field, const ColumnRef& column,
                                  bool decimal_comma) {
  static const std::set<std::string> kMissing = {"",    "na",   "n/a",  "#n/a",
                                                 "nan", "null", "none", "?"};
  thread_local std::string swapped;  // So that a warm predictor allocates nothing.
  swapped = field;
  for (char& c : swapped) c = c == ',' ? '.' : (c == '.' ? ',' : c);
  const std::optional<double> value = ParseWhole<double>(decimal_comma ? swapped : field);
  if (value && std::isfinite(static_cast<float>(*value))) return value;
  if (kMissing.contains(FoldCase(field))) return std::nullopt;
  std::string advice = "; for words, use `category`";
  if (value) {
    advice = ", which is infinite or too large for a float";
  } else if (ParseWhole<double>(decimal_comma ? field : swapped)) {
    advice = decimal_comma ? "; for decimal points, set " + ReadingOption("decimal_comma: false")
                           : "; write no thousands separators, or for decimal commas set " +
                                 ReadingOption("decimal_comma: true");
  } else if (field.find_first_of("0123456789") != std::string::npos) {
    advice =
        "; write it in ASCII, within a double's range, and without units or thousands separators";
  }
  Fail("{}: expected a number, got \"{:.60}\"{}", column.Describe(), field, advice);
}

void AppendFloats(std::span<const int32_t> words, Column& column) {
  for (const int32_t bits : words) column.floats.push_back(std::bit_cast<float>(bits));
}

class NumbersEncoder : public Encoder {
 public:
  NumbersEncoder(const LayerConfig& layer, NumberRole role)
      : standardize_(layer.data().numbers().standardize() && role != NumberRole::kProbability),
        role_(role) {
    const NumbersConfig& config = layer.data().numbers();
    ChooseColumns(layer, "data.numbers", {config.column().begin(), config.column().end()},
                  {config.position().begin(), config.position().end()});
    counts_.resize(columns().size());
    means_.resize(columns().size());
    deviations_.resize(columns().size());
  }

  // Welford's method. Until the end, `deviations_` holds the summed squares.
  void Learn(const Fields& fields, bool held_out) override {
    for (size_t i = 0; i < means_.size() && !held_out; ++i) {
      const std::optional<double> value = Read(fields, i);
      if (!value) continue;
      const double step = *value - means_[i];
      means_[i] += step / ++counts_[i];
      deviations_[i] += step * (*value - means_[i]);
    }
  }

  void FinishLearning() override {
    for (size_t i = 0; i < means_.size(); ++i) {
      Require(counts_[i] > 0, "{} has no number in any row", columns()[i].Describe());
      deviations_[i] = deviations_[i] > 0 ? std::sqrt(deviations_[i] / counts_[i]) : 1;
    }
  }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    for (const auto& [name, values] : {std::pair("mean", &means_), {"deviation", &deviations_}}) {
      tensors.emplace_back(prefix + name, Tensor{ElementType::kF64,
                                                 {std::ssize(*values)},
                                                 reinterpret_cast<const char*>(values->data())});
    }
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    for (const auto& [name, values] : {std::pair("mean", &means_), {"deviation", &deviations_}}) {
      const Tensor& tensor = LearnedTensor(file, prefix + name);
      Require(IsFloat(tensor.type) && tensor.size() == std::ssize(*values),
              "tensor \"{}{}\" should be floats of shape [{}], got {}", prefix, name,
              values->size(), ToString(tensor.shape));
      tensor.Read(0, tensor.size(), values->data());
    }
  }

  void Describe(DataLayerConfig& data) const override { data.add_shape(std::ssize(means_)); }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    for (size_t i = 0; i < means_.size(); ++i) {
      const std::optional<double> read = Read(fields, i);
      tally.missing_numbers += read ? 0 : 1;
      const double value = read.value_or(means_[i]);
      words.push_back(std::bit_cast<int32_t>(
          static_cast<float>(standardize_ ? (value - means_[i]) / deviations_[i] : value)));
    }
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    AppendFloats(words, column);
  }

  double Restore(double value, int64_t index) const override {
    return standardize_ ? value * deviations_[index] + means_[index] : value;
  }

 private:
  std::optional<double> Read(const Fields& fields, size_t i) const {
    const std::optional<double> value =
        ParseNumber(fields.values[i], columns()[i], fields.decimal_comma);
    if (role_ == NumberRole::kProbability && value && (*value < 0 || *value > 1)) {
      Fail("{}: a cross-entropy's target should be from 0 to 1, got {}", columns()[i].Describe(),
           *value);
    }
    if (role_ != NumberRole::kInput && !value)
      Fail("{}: the value is missing, which a target may not be", columns()[i].Describe());
    return value;
  }

  bool standardize_;
  NumberRole role_;
  std::vector<double> counts_;
  std::vector<double> means_;
  std::vector<double> deviations_;
};

class PlainEncoder : public Encoder {
 public:
  explicit PlainEncoder(const LayerConfig& layer) : config_(layer.data()) {
    ChooseColumns(layer, "data", {}, {});
  }

  bool learns() const override { return false; }
  void Describe(DataLayerConfig& /*data*/) const override {}

  void Encode(const Fields& fields, EncodingTally& /*tally*/,
              std::vector<int32_t>& words) const override {
    const ColumnRef& column = columns()[0];
    const std::vector<std::string> items = SplitField(fields.values[0], ' ');
    const int64_t width =
        ElementCount({config_.shape().data(), config_.shape().data() + config_.shape_size()});
    if (config_.sequence() ? std::ssize(items) % width != 0 : std::ssize(items) != width) {
      Fail(
          "{}: expected {}{} values in a list or with spaces between them, got {}. To read other "
          "columns, give the "
          "data layer a `numbers`, `text`, `category` or `label` block",
          column.Describe(), config_.sequence() ? "a multiple of " : "", width, items.size());
    }
    for (const std::string& item : items) {
      words.push_back(config_.has_vocab_size()
                          ? ReadId(item)
                          : std::bit_cast<int32_t>(ReadFloat(item, fields.decimal_comma)));
    }
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    config_.has_vocab_size() ? Encoder::Unpack(words, column) : AppendFloats(words, column);
  }

 private:
  int32_t ReadId(const std::string& item) const {
    const IdRange range{config_.first_id(), config_.vocab_size()};
    const std::optional<int64_t> id = ParseWhole<int64_t>(item);
    if (!id)
      Fail("{}: expected an integer id, got \"{:.60}\"; for names, use `category` or `label`",
           columns()[0].Describe(), item);
    if (!range.Contains(*id)) Fail("{}: {}", columns()[0].Describe(), range.DescribeOutside(*id));
    return static_cast<int32_t>(*id);
  }

  float ReadFloat(const std::string& item, bool decimal_comma) const {
    const std::optional<double> value = ParseNumber(item, columns()[0], decimal_comma);
    if (!value)
      Fail("{}: a value is missing; `numbers` would put the mean in its place",
           columns()[0].Describe());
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
