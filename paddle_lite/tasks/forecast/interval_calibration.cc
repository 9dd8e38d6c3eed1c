#include "paddle_lite/tasks/forecast/forecast_task.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/tasks/forecast/forecast_decoder.h"
#include "paddle_lite/tasks/regress/quantiles.h"

namespace paddle_lite {
namespace {

class IntervalCalibrator {
 public:
  IntervalCalibrator(const Node& loss, const ForecastDecoder& decoder)
      : decoder_(decoder),
        levels_(QuantileLevelsOf(loss)),
        horizon_(decoder.horizon()),
        counts_(decoder.levels() / 2 * horizon_ * kBins) {}

  const Node& target() const { return decoder_.target(); }
  double first_time() const { return first_time_; }

  void Add(std::span<float> scores, const Batch& batch) {
    const int64_t levels = decoder_.levels();
    SortQuantiles(scores, levels, horizon_);
    for (int64_t sample = 0; sample < batch.samples; ++sample, ++windows_) {
      const auto estimates = scores.subspan(sample * levels * horizon_, levels * horizon_);
      first_time_ = std::fmin(first_time_, decoder_.OriginOf(batch, sample).time);
      double signs = 0;
      for (int64_t step = 0; step < horizon_; ++step) {
        const double error = decoder_.ErrorAt(batch, sample, estimates, step);
        signs += error > 0 ? 1 : (error < 0 ? -1 : 0);
        for (int64_t interval = 0; interval < levels / 2; ++interval) {
          const double needed = decoder_.NeededFactor(error, estimates, interval, step);
          ++counts_[(interval * horizon_ + step) * kBins + BinOf(needed)];
        }
      }
      squared_signs_ += signs * signs;
    }
  }

  void SumOverRanks(const Ranks& ranks) {
    ranks.Sum(counts_);
    first_time_ = std::ranges::min(ranks.Concatenate({first_time_}));
    ranks.SumEach({&windows_, &squared_signs_});
  }

  // A few weeks of held-out time may be calm or wild by chance. So the less they are worth, the
  // more a factor is drawn to the usual one, which is larger for a network with little to learn
  // from. The constants were chosen on the benchmark's development series.
  std::vector<double> Factors(int64_t training_windows) const {
    constexpr double kUsualFactor = 1.1;
    constexpr double kOverfittingWindows = 40;
    constexpr double kLargestUsualFactor = 3;
    constexpr double kWindowsOfHalfWeight = 40;
    constexpr double kStandardErrors = 3;
    // Where a window's errors share their sign, overlapping windows repeat each other.
    const double overlap = std::max(1.0, squared_signs_ / windows_ / static_cast<double>(horizon_));
    const double independent = windows_ / overlap;
    const double log_usual = std::log(std::min(
        kUsualFactor + kOverfittingWindows * overlap / static_cast<double>(training_windows),
        kLargestUsualFactor));
    const double pull = kWindowsOfHalfWeight / (kWindowsOfHalfWeight + independent);
    const double leeway = kStandardErrors / std::sqrt(independent);
    std::vector<double> factors;
    for (int64_t interval = 0; interval < decoder_.levels() / 2; ++interval) {
      for (int64_t step = 0; step < horizon_; ++step) {
        const double measured = LogOfNeededFactor(interval, step, independent);
        factors.push_back(
            std::exp(measured + std::clamp(pull * (log_usual - measured), -leeway, leeway)));
      }
    }
    return factors;
  }

 private:
  // The histograms are over the logarithm of the factor that would just have covered a value.
  static constexpr int64_t kBins = 256;
  static constexpr double kLeastLog = -4;
  static constexpr double kBinWidth = -2 * kLeastLog / kBins;

  static int64_t BinOf(double factor) {
    const double bin = (std::log(factor) - kLeastLog) / kBinWidth;
    return bin < kBins ? static_cast<int64_t>(std::max(bin, 0.0)) : kBins - 1;
  }

  // With few windows, the steps beside this one count too.
  double LogOfNeededFactor(int64_t interval, int64_t step, double independent) const {
    const int64_t neighbours = independent < 300 ? std::min<int64_t>(step, 2) : 0;
    const int64_t first = step - neighbours;
    const int64_t end = std::min(step + neighbours + 1, horizon_);
    const double share = levels_[levels_.size() - 1 - interval] - levels_[interval];
    double uncovered = share * windows_ * static_cast<double>(end - first);
    for (int64_t bin = 0; bin < kBins; ++bin) {
      double count = 0;
      for (int64_t at = first; at < end; ++at)
        count += counts_[(interval * horizon_ + at) * kBins + bin];
      if (count >= uncovered)
        return kLeastLog + kBinWidth * (static_cast<double>(bin) + uncovered / count);
      uncovered -= count;
    }
    return -kLeastLog;
  }

  ForecastDecoder decoder_;
  std::span<const float> levels_;
  int64_t horizon_;
  std::vector<double> counts_;  // [intervals, horizon, kBins]
  double first_time_ = INFINITY;
  double windows_ = 0;
  double squared_signs_ = 0;  // Of the sum of each window's signs of errors.
};

}  // namespace

bool CalibrateIntervals(const Calibration& calibration) {
  if (!calibration.run_on_validation) return false;
  const Network network = calibration.model.network();
  const Graph& graph = network.graph;
  std::vector<std::pair<int, IntervalCalibrator>> calibrators;
  for (const int loss : graph.losses()) {
    const auto decoder = ForecastDecoder::Of(graph, graph.node(loss));
    // A model from an earlier release keeps its rules when it is trained on.
    if (decoder && decoder->levels() > 1 && !decoder->has_first_rules())
      calibrators.emplace_back(loss, IntervalCalibrator(graph.node(loss), *decoder));
  }
  if (calibrators.empty()) return false;
  const auto encoder_of = [&](const IntervalCalibrator& calibrator) -> WindowEncoder& {
    // The run owns its graph's encoders, and has not shared them yet.
    return const_cast<WindowEncoder&>(*calibrator.target().encoder->traits().series);
  };
  // With an initial model's calibration, each rank would take all the batches.
  for (const auto& [loss, calibrator] : calibrators) encoder_of(calibrator).Calibrate({}, 0);
  calibration.run_on_validation([&](const Executor& executor, const Batch& batch) {
    for (auto& [loss, calibrator] : calibrators) {
      std::vector<float> scores = network.backend.Download(executor.Scores(loss));
      calibrator.Add(scores, batch);
    }
  });
  for (auto& [loss, calibrator] : calibrators) {
    calibrator.SumOverRanks(calibration.ranks);
    encoder_of(calibrator)
        .Calibrate(calibrator.Factors(calibration.training_samples), calibrator.first_time());
  }
  return true;
}

}  // namespace paddle_lite
