// The `window` block: the past or the future steps of a time series, standardized. Its field is a
// list of numbers, which batching/series_windows.h cuts from the rows of files.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "layers/option_error.h"
#include "paddle_lite/data/encoders/column_statistics.h"
#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/number_parser.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

class WindowEncoder : public Encoder {
 public:
  WindowEncoder(const LayerConfig& layer, const Encoders& earlier) {
    const WindowConfig& config = layer.data().window();
    RequireOption(config.has_past() != config.has_future(), "data.window",
                  "expected either `past` or `future`, with a number of steps");
    const int steps = config.past() + config.future();
    CheckedOption(config.has_past() ? "data.window.past" : "data.window.future", steps,
                  steps > 0 && steps <= kMaxSteps, fmt::format("from 1 to {}", kMaxSteps));
    AddColumn({config.has_column() ? config.column() : layer.name()});
    for (const auto& [name, encoder] : earlier) {
      const auto* other = dynamic_cast<const WindowEncoder*>(encoder.get());
      if (config.has_past() || other == nullptr || other->window().past == 0 ||
          other->columns()[0].name != columns()[0].name)
        continue;
      learned_ = other->learned_;
      is_learned_elsewhere_ = true;
    }
    first_column().type = CellType::kNumber;
    first_column().series = {config.past(), config.future(), &learned_->step};
  }

  // A window's last value stands for it, so each row of the series counts once.
  void Learn(const Fields& fields, bool held_out) override {
    if (held_out || is_learned_elsewhere_) return;
    statistics_.Add(Read(fields).back());
    learned_->step = fields.series_step;
  }

  void FinishLearning() override {
    if (is_learned_elsewhere_) return;
    Require(statistics_.count() > 0, "{} has no window to learn from", columns()[0].Describe());
    learned_->scale = {statistics_.mean(), statistics_.Scale()};
    learned_->saved_step = {static_cast<double>(learned_->step.unit), learned_->step.size};
  }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    SaveDoubles(prefix + "scale", learned_->scale, tensors);
    SaveDoubles(prefix + "step", learned_->saved_step, tensors);
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    LoadDoubles(file, prefix + "scale", learned_->scale);
    LoadDoubles(file, prefix + "step", learned_->saved_step);
    const auto [unit, size] = learned_->saved_step;
    Require(unit >= 0 && unit <= static_cast<double>(SeriesStep::Unit::kMonth),
            "tensor \"{}step\" has the unknown unit {}", prefix, unit);
    learned_->step = {static_cast<SeriesStep::Unit>(unit), size};
  }

  void Describe(DataLayerConfig& data) const override { data.add_shape(window().steps()); }

  void Encode(const Fields& fields, EncodingTally& /*tally*/,
              std::vector<int32_t>& words) const override {
    for (const double value : Read(fields)) {
      const auto input = static_cast<float>((value - mean()) / deviation());
      if (!std::isfinite(input)) {
        Fail("{}: {} is so far from the training data that standardizing it overflows a float",
             columns()[0].Describe(), value);
      }
      words.push_back(std::bit_cast<int32_t>(input));
    }
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    UnpackFloats(words, column);
  }

  double Restore(double value, int64_t /*index*/) const override {
    return value * deviation() + mean();
  }
  bool RestoresToDoubles() const override { return NeedsDoubles(mean(), deviation()); }

 private:
  static constexpr int kMaxSteps = 100'000;

  struct Learned {
    std::array<double, 2> scale = {0, 1};  // The mean and the deviation.
    SeriesStep step;
    std::array<double, 2> saved_step = {};  // Its unit and size.
  };

  const SeriesWindow& window() const { return columns()[0].series; }
  double mean() const { return learned_->scale[0]; }
  double deviation() const { return learned_->scale[1]; }

  // A past that is longer than the window is cut to its end. A missing value repeats the one before
  // it, or at the start the first that is known. The result is valid until the thread's next call.
  std::span<const double> Read(const Fields& fields) const {
    thread_local std::vector<double> values;
    thread_local std::string item;
    values.clear();
    const std::string_view field = fields.values[0];
    const char separator = field.starts_with(kListMark) ? kListMark : ' ';
    for (size_t at = 0; at < field.size();) {
      const size_t end = std::min(field.find(separator, at), field.size());
      item = field.substr(at, end - at);
      at = end + 1;
      if (item.empty()) continue;
      const std::optional<double> value = ParseNumber(item, columns()[0], fields);
      if (!value && window().future > 0)
        Fail("{}: a value of the future is missing", columns()[0].Describe());
      values.push_back(value.value_or(values.empty() ? NAN : values.back()));
    }
    const int steps = window().steps();
    if (std::ssize(values) < steps || (window().future > 0 && std::ssize(values) > steps)) {
      Fail("{}: expected a list of {} values, got {}; only files are cut into windows",
           columns()[0].Describe(), steps, values.size());
    }
    const auto known =
        std::ranges::find_if(values, [](double value) { return !std::isnan(value); });
    if (known == values.end())
      Fail("{}: every value of the past is missing", columns()[0].Describe());
    std::fill(values.begin(), known, *known);
    return std::span(values).last(steps);
  }

  std::shared_ptr<Learned> learned_ = std::make_shared<Learned>();
  bool is_learned_elsewhere_ = false;
  ColumnStatistics statistics_;
};

}  // namespace

std::unique_ptr<Encoder> MakeWindowEncoder(const LayerConfig& layer, const Encoders& earlier) {
  return std::make_unique<WindowEncoder>(layer, earlier);
}

}  // namespace paddle_lite
