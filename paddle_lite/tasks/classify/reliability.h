#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "paddle_lite/tasks/report/charts.h"
#include "paddle_lite/tasks/report/report.h"

namespace paddle_lite {

// How often probabilities come true, in ten equal bins: a reliability diagram, and the expected
// calibration error.
class Reliability {
 public:
  void Add(double probability, bool came_true) {
    ++samples_;
    if (std::isnan(probability)) return;
    Bin& bin = bins_[std::min(static_cast<int>(probability * kBins), kBins - 1)];
    ++bin.samples;
    bin.probabilities += probability;
    bin.came_true += came_true ? 1 : 0;
  }

  // `subject` says what the probabilities are of.
  void AddTo(Report& report, std::string_view subject) const {
    OrderedJson rows;
    DotChart chart{"predicted probability", "share that came true", /*has_shares=*/true};
    double error = 0;
    for (const auto& [samples, probabilities, came_true] : bins_) {
      if (samples == 0) continue;
      const auto count = static_cast<double>(samples);
      const ChartDot& dot = chart.dots.emplace_back(
          ChartDot{probabilities / count, came_true / count, 3 + 9 * std::sqrt(count / samples_)});
      rows.push_back({{"samples", samples}, {"predicted", dot.x}, {"actual", dot.y}});
      error += std::abs(probabilities - came_true) / samples_;
    }
    report.AddScore("calibration_error", "calibration error", error);
    if (rows.empty()) return;
    report.Add("calibration", std::move(rows));
    report.AddCharts(
        "Calibration",
        fmt::format(
            "How often the probability of {} comes true. A larger dot stands for more samples.",
            subject),
        ToSvg(chart));
  }

 private:
  static constexpr int kBins = 10;

  struct Bin {
    int64_t samples = 0;
    double probabilities = 0;  // Their sum.
    double came_true = 0;
  };

  std::array<Bin, kBins> bins_ = {};
  double samples_ = 0;
};

}  // namespace paddle_lite
