#include "paddle_lite/batching/time_axis.h"

#include <algorithm>
#include <cmath>

namespace paddle_lite {
namespace {

constexpr int kBusinessDaysInWeek = 5;

std::chrono::sys_days EndOfMonth(std::chrono::year_month month) {
  return month / std::chrono::last;
}

std::chrono::year_month MonthOf(const DateTime& time) {
  return time.date().year() / time.date().month();
}

}  // namespace

TimeAxis::TimeAxis(const std::vector<std::vector<RowTime>>& series, const SeriesStep& trained) {
  using enum SeriesStep::Unit;
  const std::optional<DateTime>& first = series.at(0).at(0).date;
  if (!first) {
    Measure(kNumber, series);
    return;
  }
  const auto holds_for_all = [&](const auto& condition) {
    return std::ranges::all_of(series, [&](const std::vector<RowTime>& times) {
      return std::ranges::all_of(times,
                                 [&](const RowTime& time) { return condition(time.date.value()); });
    });
  };
  is_daily_ = holds_for_all(
      [&](const DateTime& time) { return time.second_of_day == first->second_of_day; });
  is_at_month_ends_ =
      holds_for_all([](const DateTime& time) { return time.day == EndOfMonth(MonthOf(time)); });
  const bool is_on_one_day_of_month =
      holds_for_all([&](const DateTime& time) { return time.date().day() == first->date().day(); });
  Measure(is_daily_ && (is_at_month_ends_ || is_on_one_day_of_month) ? kMonth : kSecond, series);
  if (step_.unit == kSecond && step_.size == kSecondsInDay && is_daily_ &&
      trained.unit != kSecond &&
      holds_for_all([](const DateTime& time) { return time.weekday() < kBusinessDaysInWeek; }))
    Measure(kBusinessDay, series);
}

void TimeAxis::Measure(SeriesStep::Unit unit, const std::vector<std::vector<RowTime>>& series) {
  step_.unit = unit;
  std::vector<double> distances;
  for (const std::vector<RowTime>& times : series) {
    for (size_t i = 1; i < times.size(); ++i)
      distances.push_back(PositionOf(times[i]) - PositionOf(times[i - 1]));
  }
  if (distances.empty()) return;
  const auto median = distances.begin() + (std::ssize(distances) - 1) / 2;
  std::ranges::nth_element(distances, median);
  step_.size = *median;
}

double TimeAxis::PositionOf(const RowTime& time) const {
  if (!time.date) return time.value;
  const DateTime& date = *time.date;
  if (step_.unit == SeriesStep::Unit::kMonth)
    return static_cast<double>((MonthOf(date) - std::chrono::year(1970) / 1).count());
  if (step_.unit == SeriesStep::Unit::kBusinessDay) {
    const auto monday = static_cast<double>(date.day.time_since_epoch().count() - date.weekday());
    return std::floor(monday / 7) * kBusinessDaysInWeek + date.weekday();
  }
  return is_daily_ ? date.local_seconds() : date.seconds();
}

std::string TimeAxis::After(const RowTime& time, int steps) const {
  const double distance = steps * step_.size;
  if (!time.date) return fmt::format("{:.15g}", time.value + distance);
  DateTime later = *time.date;
  if (step_.unit == SeriesStep::Unit::kMonth) {
    const auto month = MonthOf(later) + std::chrono::months(std::lround(distance));
    const std::chrono::sys_days same_day = month / later.date().day();
    later.day = is_at_month_ends_ ? EndOfMonth(month) : std::min(same_day, EndOfMonth(month));
  } else if (step_.unit == SeriesStep::Unit::kBusinessDay) {
    const double weekends = std::floor((later.weekday() + distance) / kBusinessDaysInWeek);
    later = later.Plus((distance + 2 * weekends) * kSecondsInDay);
  } else {
    later = later.Plus(distance);
  }
  return ToString(later);
}

std::string ToString(const SeriesStep& step) {
  const auto count = [](double size, std::string_view unit) {
    return fmt::format("{:g} {}{}", size, unit, size == 1 ? "" : "s");
  };
  if (step.unit == SeriesStep::Unit::kMonth) return count(step.size, "month");
  if (step.unit == SeriesStep::Unit::kBusinessDay) return count(step.size, "business day");
  if (step.unit != SeriesStep::Unit::kSecond) return fmt::format("{:g}", step.size);
  for (const auto& [seconds, unit] :
       {std::pair(kSecondsInDay, "day"), {3600, "hour"}, {60, "minute"}}) {
    if (std::fmod(step.size, seconds) == 0) return count(step.size / seconds, unit);
  }
  return count(step.size, "second");
}

}  // namespace paddle_lite
