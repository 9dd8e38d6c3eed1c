// The parts of the forecasting task that have files of their own.
#pragma once

#include <memory>
#include <string>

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

}  // namespace paddle_lite
