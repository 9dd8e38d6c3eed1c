#include "paddle_lite/batching/series_windows.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/data/encoders/number_parser.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kGap = "NA";
constexpr double kStepTolerance = 1e-3;  // Times that are floats are not spaced exactly.

}  // namespace

std::vector<ColumnRef> SeriesWindows::KeyColumns(const DataConfig& options) {
  return {{.name = options.time_column(), .type = CellType::kTime, .needs_value = true},
          {.name = options.has_series_column() ? options.series_column() : "series",
           .is_optional = !options.has_series_column()}};
}

SeriesWindows::SeriesWindows(std::vector<ColumnRef> columns) : columns_(std::move(columns)) {
  for (const ColumnRef& column : columns_) {
    past_ = std::max(past_, column.series.past);
    future_ = std::max(future_, column.series.future);
    if (column.series.trained_step != nullptr) trained_step_ = *column.series.trained_step;
  }
}

void SeriesWindows::AddRow(const Fields& row, std::string place) {
  const size_t time_at = columns_.size() - 2;
  Row added{ParseRowTime(row.values[time_at], columns_[time_at], row),
            {row.values.begin(), row.values.end()},
            std::move(place)};
  if (!series_.empty() && series_[0][0].time.date.has_value() != added.time.date.has_value())
    Fail("{}: expected either dates or numbers, got both", columns_[time_at].Describe());
  for (size_t i = 0; i < time_at; ++i) {
    if (columns_[i].series.steps() == 0 || ParseNumber(row.values[i], columns_[i], row)) continue;
    added.fields[i] = kGap;
    added.has_gap = added.has_gap || columns_[i].series.future > 0;
    added.has_values = added.has_values && columns_[i].series.past == 0;
  }
  const auto [found, is_new] = numbers_.try_emplace(row.values.back(), series_.size());
  if (is_new) series_.emplace_back();
  series_[found->second].push_back(std::move(added));
}

void SeriesWindows::Cut(const std::string& name, const Notice& notice) {
  Require(!series_.empty(), "{}: there are no rows", name);
  SortRows(name, notice);
  ChooseAxis(name);
  PlaceRows(name, notice);
  future_ > 0 ? CutForTargets(name, notice) : CutAtEnds(name, notice);
}

void SeriesWindows::SortRows(const std::string& name, const Notice& notice) {
  const auto time_of = [](const Row& row) { return row.time.value; };
  bool were_sorted = true;
  for (Series& series : series_) {
    were_sorted = were_sorted && std::ranges::is_sorted(series, {}, time_of);
    std::ranges::stable_sort(series, {}, time_of);
    const auto twin = std::ranges::adjacent_find(series, {}, time_of);
    if (twin == series.end()) continue;
    Fail(
        "{}: the time \"{:.60}\" is also that of {}. For several series, set {}; where the clocks "
        "go back, write times with their offset from UTC",
        twin[1].place, twin->fields[columns_.size() - 2], twin->place,
        ReadingOption("series_column: \"NAME\""));
  }
  if (!were_sorted) notice(name + ": the rows are not in the order of their times, and are sorted");
}

void SeriesWindows::ChooseAxis(const std::string& name) {
  std::vector<std::vector<RowTime>> times(series_.size());
  for (size_t i = 0; i < series_.size(); ++i) {
    for (const Row& row : series_[i]) times[i].push_back(row.time);
  }
  axis_ = TimeAxis(times, trained_step_);
  Require(step().size > 0 && std::isfinite(step().size),
          "{}: a series needs at least two rows, at different times", name);
  Require(trained_step_.unit == SeriesStep::Unit::kUnknown ||
              (trained_step_.unit == step().unit &&
               std::abs(step().size / trained_step_.size - 1) <= kStepTolerance),
          "{}: expected rows that are {} apart, as in training, but they are {} apart", name,
          ToString(trained_step_), ToString(step()));
}

void SeriesWindows::PlaceRows(const std::string& name, const Notice& notice) {
  constexpr double kLongestGap = 1e9;
  int64_t missing = 0;
  const Row* first_gap = nullptr;
  for (Series& series : series_) {
    for (size_t i = 0; i < series.size(); ++i) {
      const double steps = i == 0 ? 1 : axis_.StepsBetween(series[i - 1].time, series[i].time);
      const double whole = std::round(steps);
      if (!(whole >= 1 && whole <= kLongestGap && std::abs(steps - whole) <= kStepTolerance)) {
        Fail(
            "{}: expected evenly spaced rows, {} apart, but this one comes {:g} such steps after "
            "{}; "
            "resample the series",
            series[i].place, ToString(step()), steps, series[i - 1].place);
      }
      series[i].position = i == 0 ? 0 : series[i - 1].position + static_cast<int64_t>(whole);
      missing += static_cast<int64_t>(whole) - (series[i].has_gap || !series[i].has_values ? 0 : 1);
      if (missing > 0 && first_gap == nullptr) first_gap = &series[i];
    }
  }
  if (first_gap == nullptr) return;
  notice(fmt::format(
      "{}: {} steps of {} have no row or no value, the first at or just before {}. In a window's "
      "past they repeat the value before them{}",
      name, missing, ToString(step()), first_gap->place,
      future_ > 0 ? ", and windows with one in their future are left out" : ""));
}

void SeriesWindows::CutForTargets(const std::string& name, const Notice& notice) {
  int64_t unused_series = 0;
  for (const Series& series : series_) {
    const size_t before = windows_.size();
    int64_t next_gap = -1;  // The first row after the present one that has a gap.
    for (int64_t at = 0; at + future_ < std::ssize(series); ++at) {
      if (next_gap <= at) {
        next_gap = std::find_if(series.begin() + at + 1, series.end(),
                                [](const Row& row) { return row.has_gap; }) -
                   series.begin();
      }
      if (series[at].has_values && series[at].position + 1 >= past_ && next_gap > at + future_ &&
          series[at + future_].position == series[at].position + future_)
        windows_.push_back({&series, at});
    }
    unused_series += windows_.size() == before ? 1 : 0;
  }
  const std::string need =
      fmt::format("{} steps of past and then {} of future without a gap", past_, future_);
  Require(!windows_.empty(), "{}: no series is long enough for a window, which needs {}", name,
          need);
  if (unused_series > 0) {
    notice(fmt::format("{}: {} of {} series are left out, since a window needs {}", name,
                       unused_series, series_.size(), need));
  }
}

void SeriesWindows::CutAtEnds(const std::string& name, const Notice& notice) {
  int64_t short_series = 0;
  for (const Series& series : series_) {
    // Rows without values at the end, such as blank ones for the days to come, are the future.
    const auto last = std::ranges::find(series.rbegin(), series.rend(), true, &Row::has_values);
    if (last == series.rend()) Fail("{}: this row's series has no values", series[0].place);
    windows_.push_back({&series, series.rend() - last - 1});
    short_series += last->position + 1 < past_ ? 1 : 0;
  }
  if (short_series == 0) return;
  notice(fmt::format(
      "{}: {} of {} series have fewer than the {} steps that the model reads, and are padded with "
      "their first value",
      name, short_series, series_.size(), past_));
}

void SeriesWindows::Read(int64_t window, std::vector<std::string>& fields) const {
  const auto [series, present] = windows_[window];
  fields.resize(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    const SeriesWindow& wanted = columns_[i].series;
    fields[i].clear();
    if (wanted.steps() == 0) fields[i] = (*series)[present].fields[i];
    if (wanted.past > 0) ListPast(windows_[window], i, fields[i]);
    for (int ahead = 1; ahead <= wanted.future; ++ahead)
      (fields[i] += kListMark) += (*series)[present + ahead].fields[i];
  }
}

void SeriesWindows::ListPast(const Window& window, size_t column, std::string& field) const {
  const Series& series = *window.series;
  const int64_t end = series[window.present].position + 1;
  const int64_t start = end - columns_[column].series.past;
  auto row = std::ranges::lower_bound(series, start, {}, &Row::position);
  std::string_view last = kGap;
  for (auto before = row; last == kGap && before != series.begin();)
    last = (--before)->fields[column];
  for (int64_t position = start; position < end; ++position) {
    if (row->position == position && row++->fields[column] != kGap) last = row[-1].fields[column];
    (field += kListMark) += last;
  }
}

std::pair<double, double> SeriesWindows::FutureOf(int64_t window) const {
  const auto [series, present] = windows_[window];
  return {(*series)[present + std::min(future_, 1)].time.value,
          (*series)[present + future_].time.value};
}

}  // namespace paddle_lite
