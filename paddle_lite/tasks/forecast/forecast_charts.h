// A test report's charts of forecasts, as SVG. Each is empty if there is nothing to draw.
#pragma once

#include <string>
#include <vector>

#include "paddle_lite/types/report.h"

namespace paddle_lite {

// Actual values, forecasts and their band over time.
std::string ChartOfForecasts(const TestReport::ForecastPlot& plot);
std::string ChartOfErrorByHorizon(const std::vector<TestReport::HorizonStep>& steps);
std::string ChartOfCoverageByHorizon(const std::vector<TestReport::HorizonStep>& steps);

}  // namespace paddle_lite
