// The trivial forecast, which repeats the last season of a series.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "paddle_lite/tasks/forecast/forecast_decoder.h"

namespace paddle_lite {

// The lengths that the model's window has room for, in ascending order: the last value, the series'
// own weeks, and the usual seasons of quarters, days, months, weeks, hours and half hours.
inline std::vector<int64_t> SeasonsToRepeat(const ForecastDecoder& decoder) {
  if (decoder.past() == nullptr) return {};
  std::set<int64_t> seasons = {1, 4, 5, 7, 12, 24, 48, 52, 96, 168, 336};
  for (const WeeklyCalendar& week :
       decoder.target().encoder->columns()[0].series.trained_step->calendars) {
    if (!week.empty()) seasons.insert(std::ssize(week));
  }
  return {seasons.begin(), seasons.upper_bound(decoder.past()->type().width())};
}

// The absolute error of the guess for one step of a sample's future.
inline double ErrorOfRepeating(const ForecastDecoder& decoder, int64_t season, const Batch& batch,
                               int64_t sample, int64_t step) {
  const int64_t end = (sample + 1) * decoder.past()->type().width();
  const float repeated = batch.columns[decoder.past()->column].floats[end - season + step % season];
  return std::abs(decoder.ScaleOf(batch, sample).Restore(repeated) -
                  decoder.ActualAt(batch, sample, step));
}

inline std::string DescribeRepeating(int64_t season) {
  return season == 1 ? "repeating the last value"
                     : fmt::format("repeating the last {} steps", season);
}

}  // namespace paddle_lite
