#pragma once

#include <string>
#include <vector>

#include "paddle_lite/batching/series_table.h"
#include "paddle_lite/batching/time_axis.h"

namespace paddle_lite {

// Cuts the rows of one or many time series into windows. A window has a present row: a `window`
// column lists the values up to it or after it, and any other column has that row's own field.
//
// If no column is a target, as in prediction, each series has one window, at its last values.
class SeriesWindows {
 public:
  SeriesWindows(std::vector<ColumnRef> wanted, const ReadOptions& options);

  const std::vector<ColumnRef>& columns_to_read() const { return table_.columns_to_read(); }
  void AddRow(const Fields& row, const RowReader& reader) { table_.AddRow(row, reader); }
  // Call it after the last row.
  void Cut(const Notice& notice);

  int64_t count() const { return std::ssize(presents_); }
  const SeriesTable& table() const { return table_; }
  const SeriesStep& step() const { return axis_.step(); }
  // Gives each wanted column its field or, if it is a window, its steps.
  void Read(int64_t window, std::vector<std::string>& fields,
            std::vector<WindowSteps>& steps) const;
  std::string PlaceOf(int64_t window) const { return table_.PlaceOf(presents_[window]); }
  const std::string& SeriesKeyOf(int64_t window) const {
    return table_.series()[table_.SeriesOf(presents_[window])].key;
  }
  WindowOrigin OriginOf(int64_t window) const;
  // The times of the first and the last row of its future, as in RowTime::value.
  std::pair<double, double> FutureOf(int64_t window) const;
  std::string TimeAfter(int64_t window, int steps) const;

 private:
  void ChooseAxis();
  void LeaveOutClosedRows(const Notice& notice);
  void PlaceRows(const Notice& notice);
  void FindNegatives();
  bool HasGap(int32_t row) const;
  bool IsLastOfSeries(int64_t window) const;
  void CutForTargets(const Notice& notice);
  void CutBacktests(const SeriesTable::Series& series, int32_t last);
  void CutAtEnds(const Notice& notice);
  void RequireKnownFuture(size_t series, int32_t present) const;
  void ListPast(const SeriesTable::Series& series, int32_t present, size_t column,
                std::vector<double>& values) const;

  std::vector<ColumnRef> wanted_;
  int past_ = 0;  // The longest of each kind.
  int future_ = 0;
  bool has_target_ = false;
  int backtest_horizon_ = 0;  // Above 0 if the targets are wanted only for backtests.
  SeriesStep trained_step_;
  SeriesTable table_;
  TimeAxis axis_;
  std::vector<int32_t> positions_;  // Each row's, in steps from the start of its series.
  std::vector<std::vector<bool>> have_negatives_;  // By wanted column, and then by series.
  std::vector<int32_t> presents_;                  // Each window's row.
};

}  // namespace paddle_lite
