#include "paddle_lite/tasks/forecast/forecast_decoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "paddle_lite/tasks/regress/quantiles.h"

namespace paddle_lite {
namespace {

// Rounds to the decimal places that a float32 estimate has, so that no noise is printed.
class RoundingToScale {
 public:
  explicit RoundingToScale(double deviation)
      : places_(7 - std::floor(std::log10(deviation))), power_(std::pow(10, std::abs(places_))) {}

  double operator()(double value) const {
    const double rounded =
        places_ > 0 ? std::round(value * power_) / power_ : std::round(value / power_) * power_;
    return std::isfinite(rounded) ? rounded + 0.0 : value;  // The sum turns -0 into 0.
  }

 private:
  double places_;
  double power_;
};

}  // namespace

double RecentErrors::FactorAt(const WindowOrigin& origin) {
  // So many backtests count as much as the calibration. It was chosen on the development series.
  constexpr double kBacktestsOfHalfWeight = 19;
  constexpr double kLeastFactor = 0.25;
  constexpr double kLargestFactor = 8;
  const auto position_of = [&](int number) {
    return origin.position - static_cast<double>(backtests_.StepsBack(number));
  };
  if (std::exchange(series_, origin.series) != origin.series) windows_.clear();
  while (!windows_.empty() && windows_.front().position < position_of(Backtests::kCount - 1))
    windows_.pop_front();
  std::vector<float> needed;
  double count = 0;
  for (int number = 0; number < Backtests::kCount; ++number) {
    const auto found =
        std::ranges::lower_bound(windows_, position_of(number), {}, &Window::position);
    if (found == windows_.end() || found->position != position_of(number)) continue;
    needed.insert(needed.end(), found->needed_factors.begin(), found->needed_factors.end());
    ++count;
  }
  if (needed.empty()) return 1;
  const auto quantile =
      needed.begin() + static_cast<int64_t>(share_ * static_cast<double>(needed.size()));
  std::ranges::nth_element(needed, quantile);
  return std::pow(std::clamp<double>(*quantile, kLeastFactor, kLargestFactor),
                  count / (count + kBacktestsOfHalfWeight));
}

std::optional<ForecastDecoder> ForecastDecoder::Of(const Graph& graph, const Node& loss) {
  if (loss.spec.loss != LossKind::kValues) return std::nullopt;
  ForecastDecoder decoder;
  decoder.target_ = &graph.node(loss.inputs[1]);
  if (!decoder.target_->is_data()) return std::nullopt;
  decoder.encoder_ = decoder.target_->encoder->traits().series;
  if (decoder.encoder_ == nullptr || !decoder.encoder_->is_target()) return std::nullopt;
  if (!decoder.encoder_->past_layer().empty())
    decoder.past_ = &graph.node(graph.Find(decoder.encoder_->past_layer()));
  const std::span<const float> levels = QuantileLevelsOf(loss);
  decoder.levels_ = std::max<int64_t>(std::ssize(levels), 1);
  if (!decoder.encoder_->adapts() || decoder.widening().empty()) return decoder;
  for (size_t low = 0; low < levels.size() / 2; ++low)
    decoder.recent_.emplace_back(
        decoder.horizon(), static_cast<double>(levels[levels.size() - 1 - low]) - levels[low]);
  return decoder;
}

std::span<const double> ForecastDecoder::widening() const {
  const std::span<const double> factors = encoder_->widening();
  return std::ssize(factors) == levels_ / 2 * horizon() ? factors : std::span<const double>();
}

SeriesScale ForecastDecoder::ScaleOf(const Batch& batch, int64_t sample) const {
  return past_ == nullptr ? default_scale()
                          : encoder_->ScaleIn(batch.columns[past_->column], sample);
}

double ForecastDecoder::ActualAt(const Batch& batch, int64_t sample, int64_t step) const {
  const Column& column = batch.columns[target_->column];
  return column.doubles.empty()
             ? ScaleOf(batch, sample).Restore(column.floats[sample * horizon() + step])
             : encoder_->ActualIn(column, sample, step);
}

double ForecastDecoder::CenterOf(std::span<const float> estimates, int64_t step) const {
  return std::midpoint<double>(estimates[(levels_ - 1) / 2 * horizon() + step],
                               estimates[levels_ / 2 * horizon() + step]);
}

double ForecastDecoder::ErrorAt(const Batch& batch, int64_t sample,
                                std::span<const float> estimates, int64_t step) const {
  const SeriesScale scale = ScaleOf(batch, sample);
  const double actual = ActualAt(batch, sample, step);
  const double error = scale.Standardize(actual) - CenterOf(estimates, step);
  return actual == scale.floor ? std::min(error, 0.0) : error;  // A lower forecast is raised to it.
}

double ForecastDecoder::NeededFactor(double error, std::span<const float> estimates,
                                     int64_t interval, int64_t step) const {
  const int64_t level = error < 0 ? interval : levels_ - 1 - interval;
  const double reach = std::abs(estimates[level * horizon() + step] - CenterOf(estimates, step));
  if (error == 0) return 0;
  return reach > 0 && std::isfinite(error) ? std::abs(error) / reach : INFINITY;
}

void ForecastDecoder::Widen(double factor, int64_t interval, int64_t step,
                            std::span<float> estimates) const {
  const double center = CenterOf(estimates, step);
  for (const int64_t level : {interval, levels_ - 1 - interval}) {
    float& bound = estimates[level * horizon() + step];
    bound = static_cast<float>(center + factor * (bound - center));
  }
}

void ForecastDecoder::Adapt(const Batch& batch, int64_t sample, std::span<float> estimates) const {
  constexpr int64_t kMostStepsKept = 48;
  const WindowOrigin origin = OriginOf(batch, sample);
  if (!(origin.time >= encoder_->held_out_from())) return;
  for (int64_t interval = 0; interval < std::ssize(recent_); ++interval) {
    const double factor = recent_[interval].FactorAt(origin);
    if (!std::isnan(ActualAt(batch, sample, 0))) {
      std::vector<float> needed;
      for (int64_t step = 0; step < horizon(); step += 1 + (horizon() - 1) / kMostStepsKept) {
        const double error = ErrorAt(batch, sample, estimates, step);
        needed.push_back(
            static_cast<float>(std::min(NeededFactor(error, estimates, interval, step), 1e9)));
      }
      recent_[interval].Add(origin, std::move(needed));
    }
    for (int64_t step = 0; step < horizon(); ++step) Widen(factor, interval, step, estimates);
  }
}

void ForecastDecoder::Decode(const Batch& batch, int64_t sample, std::span<float> estimates,
                             std::span<double> forecast) const {
  const int64_t steps = horizon();
  SortQuantiles(estimates, levels_, steps);
  for (int64_t at = 0; const double factor : widening()) {
    Widen(factor, at / steps, at % steps, estimates);
    ++at;
  }
  if (adapts()) Adapt(batch, sample, estimates);
  if (levels_ > 3) SortQuantiles(estimates, levels_, steps);
  const SeriesScale scale = ScaleOf(batch, sample);
  const RoundingToScale round(scale.deviation);
  const bool rounds = !has_first_rules();
  for (size_t at = 0; at < estimates.size(); ++at) {
    const double value = std::max(scale.Restore(estimates[at]), scale.floor);
    forecast[at] = rounds ? round(value) : value;
  }
}

void ForecastDecoder::Decode(const Batch& inputs, Column& outputs) const {
  const int64_t width = levels_ * horizon();
  outputs.doubles.resize(outputs.floats.size());
  for (int64_t sample = 0; sample < inputs.samples; ++sample) {
    Decode(inputs, sample, std::span(outputs.floats).subspan(sample * width, width),
           std::span(outputs.doubles).subspan(sample * width, width));
  }
  std::ranges::transform(outputs.doubles, outputs.floats.begin(),
                         [](double value) { return static_cast<float>(value); });
}

}  // namespace paddle_lite
