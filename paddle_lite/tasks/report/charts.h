// A report's charts, as SVG. Each is empty if there is nothing to draw.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

struct ChartDot {
  double x;
  double y;
  double radius = 2;
};

// A square chart of dots. Its dashed line is the diagonal, where a perfect model's dots would lie.
struct DotChart {
  std::string_view x_title;
  std::string_view y_title;
  bool has_shares = false;  // Whether both axes run from 0 to 1.
  // If set, the dashed line is horizontal at this height, and the dots are joined into a curve.
  std::optional<double> level = {};
  std::vector<ChartDot> dots = {};
};

// Lines over evenly spaced steps.
struct StepChart {
  static constexpr std::string_view kBlue = "#1f6fb2";
  static constexpr std::string_view kOrange = "#d9600b";
  static constexpr std::string_view kBlack = "#222";

  struct Line {
    std::string_view name;
    std::string_view color;
    std::vector<double> values;
  };

  std::string title;
  std::vector<Line> lines;
  std::vector<double> axis_holds = {};  // Values that the vertical axis has to reach, such as 0.
  std::vector<double> lows = {};        // These two bound a band, unless they are empty.
  std::vector<double> highs = {};
  // They name equally long runs of steps. Without them, the steps are numbered.
  std::vector<std::string> labels = {};
};

std::string ToSvg(DotChart chart);
std::string ToSvg(const StepChart& chart);

}  // namespace paddle_lite
