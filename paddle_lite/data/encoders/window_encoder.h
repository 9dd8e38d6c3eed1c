#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/series_scales.h"
#include "paddle_lite/data/encoders/vocabulary.h"

namespace paddle_lite {

// The `window` block: the past or the future steps of a time series, standardized. From files,
// batching/series_windows.h cuts them; from a host, the field is a list.
//
// A future is either a target or, if the network reads it, an input that is known ahead. It shares
// what it learns with the longest past of its column, which has to be among the `earlier` encoders.
class WindowEncoder : public Encoder {
 public:
  WindowEncoder(const TrainerConfig& config, const LayerConfig& layer, const Encoders& earlier);

  EncoderTraits traits() const override { return {.series = this}; }
  NameRules name_rules() const override { return learned_->names.rules(); }
  void SetKeepCase(bool keep_case) override;
  void Learn(const Fields& fields, bool held_out) override;
  void FinishLearning() override;
  void Save(const std::string& prefix, NamedTensors& tensors) const override;
  void Load(const std::string& prefix, const Safetensors& file) override;
  void Describe(DataLayerConfig& data) const override { data.add_shape(width()); }
  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override;
  void Unpack(std::span<const int32_t> words, Column& column) const override;
  double Restore(double value, int64_t /*index*/) const override {
    return scales().Default().Restore(value);
  }
  bool RestoresToDoubles() const override { return scales().AnyNeedsDoubles(); }

  bool is_target() const { return is_future_ && !window().is_known_ahead; }
  const SeriesScales& scales() const { return learned_->scales; }
  // The name of the layer that a future shares its scales with, or "".
  const std::string& past_layer() const { return past_layer_; }
  // The scale of one sample, from the column that a past's Unpack filled.
  SeriesScale ScaleIn(const Column& past, int64_t sample) const;

  // These are for a target. The first two read the column that its Unpack filled.
  double ActualIn(const Column& target, int64_t sample, int64_t step) const;
  WindowOrigin OriginIn(const Column& target, int64_t sample) const;
  // The factors that calibrate its intervals, as [intervals, steps] with the outermost interval
  // first. Empty if there are none.
  const std::vector<double>& widening() const { return widening_; }
  // Whether the intervals follow the errors of earlier forecasts too.
  bool adapts() const { return is_adaptive_ && !widening_.empty() && !past_layer_.empty(); }
  // The time from which on the network has not learned the values, so that its errors are honest.
  double held_out_from() const { return held_out_from_[0]; }
  void Calibrate(std::vector<double> factors, double from) {
    widening_ = std::move(factors);
    held_out_from_ = {from};
  }

 private:
  struct Learned {
    SeriesScales scales;
    NameVocabulary names;  // Only its rules, since the scales go by hashes.
    SeriesStep step;
    std::array<double, 2> saved_step = {};  // Its unit and size.
    std::vector<double> saved_calendars;    // Each one's number of steps, and then those.
  };

  const SeriesWindow& window() const { return columns()[0].series; }
  int64_t width() const { return steps_ * std::max<int64_t>(std::ssize(window().words), 1); }
  // Whether each series has its own scale. A forecast gets that from its past.
  bool is_scaled_by_series() const {
    return !window().is_known_ahead && (!is_future_ || !past_layer_.empty());
  }
  void JoinPast(const std::vector<std::string>& read_layers, const Encoders& earlier);
  void LoadCalendars(const std::string& name, const Safetensors& file);
  std::span<const double> ReadSteps(const Fields& fields, size_t column) const;
  std::span<const double> OwnPart(std::span<const double> all) const;
  std::string_view SeriesKeyOf(const Fields& fields) const;
  SeriesScale ScaleOf(const Fields& fields, std::span<const double> own) const;

  bool is_future_;
  int steps_;
  bool is_adaptive_;
  std::string past_layer_;
  std::shared_ptr<Learned> learned_ = std::make_shared<Learned>();
  std::vector<double> widening_;
  std::array<double, 1> held_out_from_ = {};
};

// The earlier forecasts that an adaptive interval follows. Their futures are over, and they are
// spread over about seven horizons.
class Backtests {
 public:
  static constexpr int kCount = 32;

  // An odd stride meets every hour of the day in turn.
  explicit Backtests(int64_t horizon) : horizon_(horizon), stride_(7 * horizon / kCount | 1) {}

  // The latest has the number 0.
  int64_t StepsBack(int number) const { return horizon_ + number * stride_; }

 private:
  int64_t horizon_;
  int64_t stride_;
};

// The columns that tell a row's place among series: its time, and then those that name its series.
std::vector<ColumnRef> SeriesKeyColumns(const DataConfig& options);

// Appends the key of one of the names that a series has together.
void AppendToSeriesKey(NameRules rules, std::string_view name, bool is_first, std::string& key);

// What a cell in a column of words is compared by. It is empty for a missing value.
std::string KeyOfWindowWord(const std::string& text);
// The value of a step in a column of words, as SeriesWindow::words describes it.
double IndexOfWindowWord(const SeriesWindow& window, const std::string& text);

}  // namespace paddle_lite
