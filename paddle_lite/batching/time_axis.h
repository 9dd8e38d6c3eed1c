#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/encoders/number_parser.h"

namespace paddle_lite {

// Measures the times of series in the unit that makes their rows evenly spaced. Months differ in
// length, and so do days when the clocks change.
class TimeAxis {
 public:
  TimeAxis() = default;
  // Each list has the ascending, distinct times of one series. A short series cannot show that it
  // leaves out weekends, so `trained` may say so.
  TimeAxis(const std::vector<std::vector<RowTime>>& series, const SeriesStep& trained);

  // The median distance between neighbours. Its size is 0 if no series has two rows.
  const SeriesStep& step() const { return step_; }
  // The steps from one time to the other, which is a whole number if both lie on the axis.
  double StepsBetween(const RowTime& from, const RowTime& to) const {
    return (PositionOf(to) - PositionOf(from)) / step_.size;
  }
  // The time that many steps later, as text.
  std::string After(const RowTime& time, int steps) const;

 private:
  double PositionOf(const RowTime& time) const;
  void Measure(SeriesStep::Unit unit, const std::vector<std::vector<RowTime>>& series);

  SeriesStep step_;
  bool is_daily_ = false;  // Whether all rows have one time of day.
  bool is_at_month_ends_ = false;
};

// "1 hour", "3 months"
std::string ToString(const SeriesStep& step);

}  // namespace paddle_lite
