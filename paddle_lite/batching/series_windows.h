#pragma once

#include <map>
#include <string>
#include <vector>

#include "paddle_lite/batching/time_axis.h"

namespace paddle_lite {

// Cuts the rows of one or many time series into windows. A window has a present row: a `window`
// column lists the values up to it or after it, and any other column has that row's own field.
//
// If no column asks for the future, as in prediction, each series has one window, at its end.
class SeriesWindows {
 public:
  // The columns that rows have besides the wanted ones: the time, and the name of the series.
  static std::vector<ColumnRef> KeyColumns(const DataConfig& options);

  // `columns` are the wanted ones, followed by the key columns.
  explicit SeriesWindows(std::vector<ColumnRef> columns);

  // Rows may come in any order. `place` is "file:line".
  void AddRow(const Fields& row, std::string place);
  // Call it after the last row. `name` is the data's.
  void Cut(const std::string& name, const Notice& notice);

  int64_t count() const { return std::ssize(windows_); }
  const SeriesStep& step() const { return axis_.step(); }
  // Sets a field for each column.
  void Read(int64_t window, std::vector<std::string>& fields) const;
  const std::string& PlaceOf(int64_t window) const { return PresentOf(window).place; }
  // The times of the first and the last row of its future, as in RowTime::value.
  std::pair<double, double> FutureOf(int64_t window) const;
  std::string TimeAfter(int64_t window, int steps) const {
    return axis_.After(PresentOf(window).time, steps);
  }

 private:
  struct Row {
    RowTime time;
    std::vector<std::string> fields;
    std::string place;
    bool has_gap = false;    // Whether a column whose future is wanted has no value.
    bool has_values = true;  // Whether every column whose past is wanted has one.
    int64_t position = 0;    // In steps from the start of its series.
  };
  using Series = std::vector<Row>;

  struct Window {
    const Series* series;
    int64_t present;
  };

  const Row& PresentOf(int64_t window) const {
    return (*windows_[window].series)[windows_[window].present];
  }
  void SortRows(const std::string& name, const Notice& notice);
  void ChooseAxis(const std::string& name);
  void PlaceRows(const std::string& name, const Notice& notice);
  void CutForTargets(const std::string& name, const Notice& notice);
  void CutAtEnds(const std::string& name, const Notice& notice);
  void ListPast(const Window& window, size_t column, std::string& field) const;

  std::vector<ColumnRef> columns_;
  int past_ = 0;  // The longest of each kind.
  int future_ = 0;
  SeriesStep trained_step_;
  std::map<std::string, size_t> numbers_;  // Each series' index, by its name.
  std::vector<Series> series_;
  TimeAxis axis_;
  std::vector<Window> windows_;
};

}  // namespace paddle_lite
