#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// How one interval did in the latest forecasts of a series. A season that training did not see can
// be wilder or calmer than the held-out time, and these show it. Windows come series by series, in
// the order of their times.
class RecentErrors {
 public:
  // The interval should cover this share of the values.
  RecentErrors(int64_t horizon, double share) : backtests_(horizon), share_(share) {}

  // What to widen the interval by, judging only by forecasts whose futures are over at `origin`.
  double FactorAt(const WindowOrigin& origin);
  // After FactorAt: for some steps of that window, the factor that would just have covered each.
  void Add(const WindowOrigin& origin, std::vector<float> needed_factors) {
    windows_.push_back({origin.position, std::move(needed_factors)});
  }

 private:
  struct Window {
    double position;
    std::vector<float> needed_factors;
  };

  Backtests backtests_;
  double share_;
  double series_ = -1;
  std::deque<Window> windows_;
};

// Turns a network's estimates of a series' future into a forecast: with calibrated intervals, in
// the units of its series, and not below its floor. A sample's estimates are [levels, horizon].
// If its intervals adapt, one decoder serves one pass over some data, in order.
class ForecastDecoder {
 public:
  // Nothing unless the loss's target is the future of a series.
  static std::optional<ForecastDecoder> Of(const Graph& graph, const Node& loss);

  const Node& target() const { return *target_; }
  const Node* past() const { return past_; }  // Null if the network reads none.
  int64_t horizon() const { return target_->type().width(); }
  int64_t levels() const { return levels_; }
  // A model from an earlier release has no calibration, and its forecasts are not rounded.
  bool has_first_rules() const { return encoder_->scales().is_pooled(); }
  bool adapts() const { return !recent_.empty(); }
  // As WindowEncoder::widening, or empty if that is for other levels.
  std::span<const double> widening() const;

  SeriesScale default_scale() const { return encoder_->scales().Default(); }
  SeriesScale ScaleOf(const Batch& batch, int64_t sample) const;
  // The target's value, in a batch that has the target.
  double ActualAt(const Batch& batch, int64_t sample, int64_t step) const;
  WindowOrigin OriginOf(const Batch& batch, int64_t sample) const {
    return encoder_->OriginIn(batch.columns[target_->column], sample);
  }

  // These two take a sample's sorted estimates. The first gives the standardized distance from
  // their center up to the actual value, and the second the factor by which an interval would reach
  // that.
  double ErrorAt(const Batch& batch, int64_t sample, std::span<const float> estimates,
                 int64_t step) const;
  double NeededFactor(double error, std::span<const float> estimates, int64_t interval,
                      int64_t step) const;

  // Decodes one sample, and overwrites its estimates.
  void Decode(const Batch& batch, int64_t sample, std::span<float> estimates,
              std::span<double> forecast) const;
  // Decodes a batch's outputs in place, and fills their `doubles`.
  void Decode(const Batch& inputs, Column& outputs) const;

 private:
  ForecastDecoder() = default;

  double CenterOf(std::span<const float> estimates, int64_t step) const;
  void Widen(double factor, int64_t interval, int64_t step, std::span<float> estimates) const;
  void Adapt(const Batch& batch, int64_t sample, std::span<float> estimates) const;

  const Node* target_ = nullptr;
  const Node* past_ = nullptr;
  const WindowEncoder* encoder_ = nullptr;
  int64_t levels_ = 1;
  mutable std::vector<RecentErrors> recent_;  // For each interval, if they adapt.
};

}  // namespace paddle_lite
