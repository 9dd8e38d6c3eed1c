#include "paddle_lite/batching/weekly_calendar.h"

#include <algorithm>
#include <array>

namespace paddle_lite {
namespace {

constexpr int64_t kDaysInWeek = 7;

// These two round down, also before 1970.
int64_t PlaceInPeriod(int64_t step, int64_t period) { return (step % period + period) % period; }
int64_t NumberOfPeriod(int64_t step, int64_t period) {
  return (step - PlaceInPeriod(step, period)) / period;
}

// How often a series has a value at some recurring time, and how often that time came.
struct Attendance {
  int64_t values = 0;
  int64_t chances = 0;

  void Add(const Attendance& other) {
    values += other.values;
    chances += other.chances;
  }
  bool IsNeverMetIn(int64_t least_chances) const { return values == 0 && chances >= least_chances; }
  // A shop that opens on the Sundays before Christmas is still closed on Sundays.
  bool IsRare() const { return chances >= 4 && 5 * values < chances; }
};

}  // namespace

WeeklyCalendar FindWeeklyCalendar(std::span<const int64_t> steps, int64_t steps_in_day) {
  const int64_t steps_in_week = kDaysInWeek * steps_in_day;
  const int64_t count = std::ssize(steps);
  if (100 * count < steps_in_week || steps.back() - steps.front() < count) return {};
  std::vector<Attendance> in_week(steps_in_week);
  for (const int64_t step : steps) ++in_week[PlaceInPeriod(step, steps_in_week)].values;
  // A short series shows its closed hours on each of its days, and a closed day in all its hours.
  std::vector<Attendance> in_day(steps_in_day);
  std::array<Attendance, kDaysInWeek> weekdays;
  for (int64_t at = 0; at < steps_in_week; ++at) {
    in_week[at].chances = NumberOfPeriod(steps.back() - at, steps_in_week) -
                          NumberOfPeriod(steps.front() - 1 - at, steps_in_week);
    in_day[at % steps_in_day].Add(in_week[at]);
    weekdays[at / steps_in_day].Add(in_week[at]);
  }
  const bool skips_weekends =
      weekdays[5].IsNeverMetIn(steps_in_day) && weekdays[6].IsNeverMetIn(steps_in_day);
  WeeklyCalendar calendar;
  Attendance open;
  for (int32_t at = 0; at < steps_in_week; ++at) {
    const int64_t weekday = at / steps_in_day;
    if (in_week[at].IsRare() || in_day[at % steps_in_day].IsNeverMetIn(4) ||
        weekdays[weekday].IsNeverMetIn(3 * steps_in_day) || (weekday >= 5 && skips_weekends))
      continue;
    calendar.push_back(at);
    open.Add(in_week[at]);
  }
  // In a series that is full of gaps, some times have no value by chance.
  const bool is_regular = 4 * open.values >= 3 * open.chances;
  return is_regular && std::ssize(calendar) < steps_in_week ? calendar : WeeklyCalendar();
}

size_t ChooseWeeklyCalendar(const std::vector<WeeklyCalendar>& calendars,
                            std::span<const int64_t> steps, int64_t steps_in_day) {
  constexpr int64_t kGapsWorthAValue = 3;  // A value at a closed time is lost.
  if (calendars.size() == 1 || steps.empty()) return 0;
  std::vector<int64_t> misfits;
  for (const WeeklyCalendar& calendar : calendars) {
    const int64_t kept = std::ranges::count_if(
        steps, [&](int64_t step) { return IsOpenAt(calendar, step, steps_in_day); });
    const int64_t open = CountOpenStepsBefore(calendar, steps.back() + 1, steps_in_day) -
                         CountOpenStepsBefore(calendar, steps.front(), steps_in_day);
    misfits.push_back(open - kept + kGapsWorthAValue * (std::ssize(steps) - kept));
  }
  return std::ranges::min_element(misfits) - misfits.begin();
}

int64_t CountOpenStepsBefore(const WeeklyCalendar& calendar, int64_t step, int64_t steps_in_day) {
  if (calendar.empty()) return step;
  const int64_t steps_in_week = kDaysInWeek * steps_in_day;
  const auto next = std::ranges::lower_bound(calendar, PlaceInPeriod(step, steps_in_week));
  return NumberOfPeriod(step, steps_in_week) * std::ssize(calendar) + (next - calendar.begin());
}

int64_t FindOpenStep(const WeeklyCalendar& calendar, int64_t number, int64_t steps_in_day) {
  return NumberOfPeriod(number, std::ssize(calendar)) * kDaysInWeek * steps_in_day +
         calendar[PlaceInPeriod(number, std::ssize(calendar))];
}

bool IsOpenAt(const WeeklyCalendar& calendar, int64_t step, int64_t steps_in_day) {
  return calendar.empty() ||
         std::ranges::binary_search(calendar, PlaceInPeriod(step, kDaysInWeek * steps_in_day));
}

}  // namespace paddle_lite
