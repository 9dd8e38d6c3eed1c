#include "paddle_lite/batching/series_windows.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/data/encoders/window_encoder.h"

namespace paddle_lite {
namespace {

// Whether the numbers are a December and the next January, as 202312 and 202401 are.
bool TurnsYearAsYyyymm(double before, double after) {
  return before > 180000 && before < 220000 && std::fmod(before, 100) == 12 && after == before + 89;
}

}  // namespace

SeriesWindows::SeriesWindows(std::vector<ColumnRef> wanted, const ReadOptions& options)
    : wanted_(std::move(wanted)), table_(wanted_, options.config) {
  for (const ColumnRef& column : wanted_) {
    const SeriesWindow& window = column.series;
    past_ = std::max(past_, window.past);
    future_ = std::max(future_, window.future);
    if (window.future > 0 && !window.is_known_ahead) {
      has_target_ = !options.cuts_backtests;
      if (options.cuts_backtests) backtest_horizon_ = window.future;
    }
    if (window.trained_step != nullptr && window.trained_step->unit != SeriesStep::Unit::kUnknown)
      trained_step_ = *window.trained_step;
  }
}

void SeriesWindows::Cut(const Notice& notice) {
  table_.Sort(notice);
  ChooseAxis();
  if (!step().calendars.empty()) LeaveOutClosedRows(notice);
  PlaceRows(notice);
  FindNegatives();
  has_target_ ? CutForTargets(notice) : CutAtEnds(notice);
}

void SeriesWindows::ChooseAxis() {
  axis_ = TimeAxis(table_, trained_step_);
  Require(step().size > 0 && std::isfinite(step().size),
          "{}: a series needs at least two rows, at different times", table_.Name());
  Require(trained_step_.unit == SeriesStep::Unit::kUnknown ||
              (trained_step_.unit == step().unit && trained_step_.size == step().size),
          "{}: expected rows that are {} apart, as in training, but they are {} apart",
          table_.Name(), ToString(trained_step_), ToString(step()));
}

// Calendars go by the clock on the wall, so an hour that comes twice is left out the second time.
void SeriesWindows::LeaveOutClosedRows(const Notice& notice) {
  std::vector<int32_t> kept;
  kept.reserve(table_.rows());
  std::vector<int32_t> lost;  // Those with values.
  for (size_t index = 0; index < table_.series().size(); ++index) {
    const SeriesTable::Series& series = table_.series()[index];
    const size_t kept_before = kept.size();
    const size_t lost_before = lost.size();
    for (int32_t row = series.begin; row < series.end; ++row) {
      const RowStamp& stamp = table_.stamp(row);
      const bool is_repeated = axis_.HasClosedSteps(index) && kept.size() > kept_before &&
                               stamp.local_seconds() <= table_.stamp(kept.back()).local_seconds();
      if (axis_.IsOpen(index, stamp) && !is_repeated) {
        kept.push_back(row);
      } else if (stamp.has_values != 0) {
        lost.push_back(row);
      }
    }
    const auto count = static_cast<int64_t>(lost.size() - lost_before);
    const int64_t closed =
        axis_.ClosedStepsBetween(index, table_.stamp(series.begin), table_.stamp(series.end - 1));
    if (kept.size() == kept_before || (count > 2 && 2 * count > closed)) {
      Fail(
          "{}: expected a series with the closed days and hours of the training data, but this one "
          "has rows at them; leave those out, or train on this series too",
          table_.PlaceOf(count > 0 ? lost[lost_before] : series.begin));
    }
  }
  if (!lost.empty()) {
    notice(fmt::format(
        "{}: rows on days or hours that are usually closed are left out: {}, the first at {}",
        table_.Name(), lost.size(), table_.PlaceOf(lost[0])));
  }
  if (std::ssize(kept) < table_.rows()) table_.Keep(kept);
}

void SeriesWindows::PlaceRows(const Notice& notice) {
  constexpr double kLongestSeries = 2e9;
  positions_.resize(table_.rows());
  int64_t missing = 0;
  int32_t first_gap = -1;
  for (size_t index = 0; index < table_.series().size(); ++index) {
    const SeriesTable::Series& series = table_.series()[index];
    int64_t pending = 0;  // Rows without values at the end are the future, and not gaps.
    for (int32_t row = series.begin; row < series.end; ++row) {
      if (row > series.begin) {
        const double steps = axis_.StepsBetween(index, table_.stamp(row - 1), table_.stamp(row));
        const double whole = std::round(steps);
        if (step().unit == SeriesStep::Unit::kNumber && step().size == 1 &&
            trained_step_.unit == SeriesStep::Unit::kUnknown &&
            TurnsYearAsYyyymm(table_.stamp(row - 1).time, table_.stamp(row).time)) {
          Fail("{}: the times look like months without a separator; write them as 2024-01",
               table_.PlaceOf(row));
        }
        if (!(whole >= 1 && std::abs(steps - whole) <= TimeAxis::kTolerance &&
              positions_[row - 1] + whole <= kLongestSeries)) {
          Fail(
              "{}: expected evenly spaced rows, {} apart, but this one comes {:g} such steps after "
              "{}; resample the series",
              table_.PlaceOf(row), ToString(step()), steps, table_.PlaceOf(row - 1));
        }
        positions_[row] = positions_[row - 1] + static_cast<int32_t>(whole);
        pending += static_cast<int64_t>(whole) - 1;
      }
      const bool has_values = table_.stamp(row).has_values != 0;
      if (!has_values || (has_target_ && HasGap(row))) ++pending;
      if (!has_values || pending == 0) continue;
      missing += std::exchange(pending, 0);
      if (first_gap < 0) first_gap = row;
    }
  }
  if (missing == 0) return;
  notice(fmt::format(
      "{}: {} steps of {} have no row or no value, the first at or just before {}. In a window's "
      "past they repeat the value before them{}",
      table_.Name(), missing, ToString(step()), table_.PlaceOf(first_gap),
      has_target_ ? ", and windows with one in their future are left out" : ""));
}

void SeriesWindows::FindNegatives() {
  have_negatives_.resize(wanted_.size());
  for (size_t column = 0; column < wanted_.size(); ++column) {
    if (wanted_[column].series.steps() == 0) continue;
    const auto numbers = table_.NumbersOf(column).begin();
    for (const SeriesTable::Series& series : table_.series()) {
      have_negatives_[column].push_back(std::any_of(numbers + series.begin, numbers + series.end,
                                                    [](double value) { return value < 0; }));
    }
  }
}

// Whether a column whose future is wanted has no value.
bool SeriesWindows::HasGap(int32_t row) const {
  for (size_t column = 0; column < wanted_.size(); ++column) {
    if (wanted_[column].series.future > 0 && std::isnan(table_.NumbersOf(column)[row])) return true;
  }
  return false;
}

void SeriesWindows::CutForTargets(const Notice& notice) {
  int64_t unused_series = 0;
  presents_.reserve(table_.rows());
  for (const SeriesTable::Series& series : table_.series()) {
    const size_t before = presents_.size();
    int32_t next_gap = series.begin;  // The first row after the present one that has a gap.
    for (int32_t at = series.begin; at < series.end - future_; ++at) {
      next_gap = std::max(next_gap, at + 1);
      while (next_gap <= at + future_ && !HasGap(next_gap)) ++next_gap;
      if (table_.stamp(at).has_values != 0 && positions_[at] + 1 >= past_ &&
          next_gap > at + future_ && positions_[at + future_] == positions_[at] + future_)
        presents_.push_back(at);
    }
    unused_series += presents_.size() == before ? 1 : 0;
  }
  const std::string need =
      fmt::format("{} steps of past and then {} of future without a gap", past_, future_);
  for (size_t column = 0; presents_.empty() && column < wanted_.size(); ++column) {
    if (!wanted_[column].series.is_known_ahead) continue;
    const auto blanks = std::ranges::count_if(table_.NumbersOf(column),
                                              [](double value) { return std::isnan(value); });
    Require(blanks == 0,
            "{}: {} has no value in {} rows, which leaves no window of {}; if a blank means 0, "
            "write 0",
            table_.Name(), wanted_[column].Describe(), blanks, need);
  }
  Require(!presents_.empty(), "{}: no series is long enough for a window, which needs {}",
          table_.Name(), need);
  if (unused_series > 0) {
    notice(fmt::format("{}: {} of {} series are left out, since a window needs {}", table_.Name(),
                       unused_series, table_.series().size(), need));
  }
}

void SeriesWindows::CutBacktests(const SeriesTable::Series& series, int32_t last) {
  const Backtests backtests(backtest_horizon_);
  const auto positions = std::span(positions_).first(last + 1);
  for (int number = Backtests::kCount - 1; number >= 0; --number) {
    const int64_t position = positions[last] - backtests.StepsBack(number);
    const auto at = static_cast<int32_t>(
        std::lower_bound(positions.begin() + series.begin, positions.end(), position) -
        positions.begin());
    bool is_whole = position + 1 >= past_ && future_ <= last - at && positions[at] == position &&
                    positions[at + future_] == position + future_ &&
                    table_.stamp(at).has_values != 0;
    for (int ahead = 1; is_whole && ahead <= future_; ++ahead) is_whole = !HasGap(at + ahead);
    if (is_whole) presents_.push_back(at);
  }
}

void SeriesWindows::CutAtEnds(const Notice& notice) {
  int64_t short_series = 0;
  for (size_t index = 0; index < table_.series().size(); ++index) {
    const SeriesTable::Series& series = table_.series()[index];
    // Rows without values at the end, such as blank ones for the days to come, are the future.
    int32_t last = series.end - 1;
    while (last >= series.begin && table_.stamp(last).has_values == 0) --last;
    if (last < series.begin)
      Fail("{}: this row's series has no values", table_.PlaceOf(series.begin));
    RequireKnownFuture(index, last);
    if (backtest_horizon_ > 0) CutBacktests(series, last);
    presents_.push_back(last);
    short_series += positions_[last] + 1 < past_ ? 1 : 0;
  }
  if (short_series == 0) return;
  notice(fmt::format(
      "{}: {} of {} series have fewer than the {} steps that the model reads, and are padded with "
      "their first value",
      table_.Name(), short_series, table_.series().size(), past_));
}

void SeriesWindows::RequireKnownFuture(size_t series, int32_t present) const {
  for (size_t column = 0; column < wanted_.size(); ++column) {
    const int future = wanted_[column].series.is_known_ahead ? wanted_[column].series.future : 0;
    for (int ahead = 1; ahead <= future; ++ahead) {
      if (ahead < table_.series()[series].end - present &&
          positions_[present + ahead] == positions_[present] + ahead &&
          !std::isnan(table_.NumbersOf(column)[present + ahead]))
        continue;
      Fail(
          "{}: the model needs {} for the {} steps after this row, but there is none for {}; add "
          "rows for the steps to come, and leave the target blank in them",
          table_.PlaceOf(present), wanted_[column].Describe(), future,
          axis_.After(series, table_.stamp(present), ahead));
    }
  }
}

void SeriesWindows::Read(int64_t window, std::vector<std::string>& fields,
                         std::vector<WindowSteps>& steps) const {
  const int32_t present = presents_[window];
  const size_t series = table_.SeriesOf(present);
  fields.resize(wanted_.size());
  steps.resize(wanted_.size());
  for (size_t column = 0; column < wanted_.size(); ++column) {
    table_.ReadText(column, present, fields[column]);
    if (wanted_[column].series.steps() == 0) continue;
    std::vector<double>& values = steps[column].values;
    ListPast(table_.series()[series], present, column, values);
    const SeriesWindow& wanted = wanted_[column].series;
    if (backtest_horizon_ > 0 && !wanted.is_known_ahead && IsLastOfSeries(window)) {
      values.insert(values.end(), wanted.future, NAN);
    } else {
      const auto next = table_.NumbersOf(column).begin() + present + 1;
      values.insert(values.end(), next, next + wanted.future);
    }
    steps[column].has_negative = have_negatives_[column][series];
  }
}

// It goes back from the present, and each value fills the steps up to the next one.
void SeriesWindows::ListPast(const SeriesTable::Series& series, int32_t present, size_t column,
                             std::vector<double>& values) const {
  const std::vector<double>& numbers = table_.NumbersOf(column);
  int32_t unfilled = wanted_[column].series.past;
  const int32_t start = positions_[present] + 1 - unfilled;
  values.assign(unfilled, NAN);
  for (int32_t row = present; unfilled > 0 && row >= series.begin; --row) {
    if (std::isnan(numbers[row])) continue;
    for (const int32_t own = std::max(positions_[row] - start, 0); unfilled > own;)
      values[--unfilled] = numbers[row];
  }
}

bool SeriesWindows::IsLastOfSeries(int64_t window) const {
  return window + 1 == count() ||
         table_.SeriesOf(presents_[window]) != table_.SeriesOf(presents_[window + 1]);
}

WindowOrigin SeriesWindows::OriginOf(int64_t window) const {
  const int32_t present = presents_[window];
  return {static_cast<double>(table_.SeriesOf(present)), static_cast<double>(positions_[present]),
          table_.stamp(present).time};
}

std::pair<double, double> SeriesWindows::FutureOf(int64_t window) const {
  const int32_t present = presents_[window];
  return {table_.stamp(present + std::min(future_, 1)).time, table_.stamp(present + future_).time};
}

std::string SeriesWindows::TimeAfter(int64_t window, int steps) const {
  if (backtest_horizon_ > 0 && !IsLastOfSeries(window)) return "";  // A backtest is not shown.
  const int32_t present = presents_[window];
  return axis_.After(table_.SeriesOf(present), table_.stamp(present), steps);
}

}  // namespace paddle_lite
