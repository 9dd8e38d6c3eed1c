#pragma once

#include <string>
#include <vector>

#include "paddle_lite/batching/series_table.h"

namespace paddle_lite {

// Measures the times of series in the unit that makes their rows evenly spaced. Months differ in
// length, and so do days when the clocks change. Steps at which a series is closed do not count.
// `series` is always an index of the table's.
class TimeAxis {
 public:
  // Times that are floats are not spaced exactly.
  static constexpr double kTolerance = 1e-3;

  TimeAxis() = default;
  // The table is sorted. If `trained` is known and the rows fit it, it is the step, and each series
  // gets one of its calendars.
  TimeAxis(const SeriesTable& table, const SeriesStep& trained);

  // The median distance between neighbours. Its size is 0 if no series has two rows.
  const SeriesStep& step() const { return step_; }
  bool HasClosedSteps(size_t series) const { return !CalendarOf(series).empty(); }
  bool IsOpen(size_t series, const RowStamp& row) const;
  // The steps from one time to the other, which is a whole number if both lie on the axis.
  double StepsBetween(size_t series, const RowStamp& from, const RowStamp& to) const;
  int64_t ClosedStepsBetween(size_t series, const RowStamp& from, const RowStamp& to) const;
  // The time that many steps later, as text.
  std::string After(size_t series, const RowStamp& row, int steps) const;

 private:
  const WeeklyCalendar& CalendarOf(size_t series) const;
  int64_t steps_in_day() const { return std::llround(kSecondsInDay / step_.size); }
  int64_t StepSinceMonday(const RowStamp& row) const;
  double PositionOf(size_t series, const RowStamp& row) const;
  std::vector<double> Distances(const SeriesTable& table) const;
  void Measure(SeriesStep::Unit unit, const SeriesTable& table);
  bool IsEven(const SeriesTable& table) const;
  bool FindDaysOfMonths(const SeriesTable& table, bool allows_shifts);
  std::vector<int64_t> StepsWithValues(const SeriesTable& table, size_t series) const;
  void FindCalendars(const SeriesTable& table);
  void ChooseCalendars(const SeriesTable& table);
  void TakeIfItFits(const SeriesStep& step, bool finds_calendars, const SeriesTable& table);

  SeriesStep step_;
  bool has_times_of_day_ = false;
  bool is_daily_ = false;  // Whether all rows have one time of day.
  // For each series, if the step has calendars or is in months.
  std::vector<size_t> calendars_;
  std::vector<int> days_of_month_;
};

// "1 hour", "3 months"
std::string ToString(const SeriesStep& step);

}  // namespace paddle_lite
