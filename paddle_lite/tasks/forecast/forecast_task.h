// The parts of the forecasting task that have files of their own.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "paddle_lite/tasks/drafting/table_profile.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {

// A commented config that forecasts the target for the request's horizon.
std::string DraftForecastConfig(const DraftRequest& request);

// For a loss whose target is the future of a series.
std::unique_ptr<Scorecard> MakeForecastScorecard(const Graph& graph, const Node& loss);

// Split conformal calibration of each forecast's intervals. For each step of the horizon, it finds
// how much an interval has to be widened around its center to cover its share of the held-out
// windows, and gives those factors to the target's encoder. Returns whether there was any forecast.
bool CalibrateIntervals(const Calibration& calibration);

// As DataConfig's time_column. Throws if no column, or more than one, could be it.
std::string FindTimeColumn(const DataFiles& files, const TableProfile& table);

// The fewest of the `candidates` that tell apart the rows of one time. There are none if the table
// is one series. The files' options name the time column.
std::vector<std::string> FindSeriesColumns(const DataFiles& files, const std::string& target,
                                           const std::vector<const ColumnProfile*>& candidates);

}  // namespace paddle_lite
