#include "paddle_lite/batching/time_axis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "paddle_lite/data/rows/column_ref.h"

namespace paddle_lite {
namespace {

// The days of a month that a series can keep to, besides those with a number.
constexpr int kEndOfMonth = 31;
constexpr int kLastWeekdayOfMonth = -1;
constexpr int kFirstWeekdayOfMonth = -2;

std::chrono::year_month MonthOf(const DateTime& time) {
  return time.date().year() / time.date().month();
}

// In a month that is too short for the day, it is the last.
std::chrono::sys_days DayInMonth(std::chrono::year_month month, int day) {
  const std::chrono::sys_days first = month / 1;
  const std::chrono::sys_days last = month / std::chrono::last;
  if (day > 0) return std::min<std::chrono::sys_days>(first + std::chrono::days(day - 1), last);
  const bool is_first = day == kFirstWeekdayOfMonth;
  std::chrono::sys_days found = is_first ? first : last;
  while (std::chrono::weekday(found).iso_encoding() > 5)
    found += std::chrono::days(is_first ? 1 : -1);
  return found;
}

// The day that most of the rows keep to, and the most days that one of them is away from it.
std::pair<int, int64_t> FindDayOfMonth(std::span<const RowStamp> rows) {
  std::array<int64_t, kEndOfMonth + 1> counts = {};
  for (const RowStamp& row : rows) ++counts[static_cast<unsigned>(row.date().date().day())];
  const auto commonest =
      static_cast<int>(counts.rend() - std::max_element(counts.rbegin(), counts.rend()) - 1);
  std::pair<int, int64_t> best;
  int64_t most_hits = -1;
  for (const int day : {kEndOfMonth, commonest, kLastWeekdayOfMonth, kFirstWeekdayOfMonth}) {
    int64_t hits = 0;
    int64_t farthest = 0;
    for (const RowStamp& row : rows) {
      const DateTime time = row.date();
      const int64_t away = std::abs((time.day - DayInMonth(MonthOf(time), day)).count());
      hits += away == 0 ? 1 : 0;
      farthest = std::max(farthest, away);
    }
    if (hits <= most_hits) continue;
    most_hits = hits;
    best = {day, farthest};
  }
  return best;
}

double LowerMedianOf(std::vector<double> values, double if_empty) {
  if (values.empty()) return if_empty;
  const auto median = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, median);
  return *median;
}

// A weekly calendar has the days and hours at which a series is open. Steps are numbered from a
// Monday's midnight, and a day is a whole number of them.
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

// Numbers the open steps. A closed step has the number of the next open one.
int64_t CountOpenStepsBefore(const WeeklyCalendar& calendar, int64_t step, int64_t steps_in_day) {
  if (calendar.empty()) return step;
  const int64_t steps_in_week = kDaysInWeek * steps_in_day;
  const auto next = std::ranges::lower_bound(calendar, PlaceInPeriod(step, steps_in_week));
  return NumberOfPeriod(step, steps_in_week) * std::ssize(calendar) + (next - calendar.begin());
}

// The step that has this number among the open ones. The calendar must not be empty.
int64_t FindOpenStep(const WeeklyCalendar& calendar, int64_t number, int64_t steps_in_day) {
  return NumberOfPeriod(number, std::ssize(calendar)) * kDaysInWeek * steps_in_day +
         calendar[PlaceInPeriod(number, std::ssize(calendar))];
}

bool IsOpenAt(const WeeklyCalendar& calendar, int64_t step, int64_t steps_in_day) {
  return calendar.empty() ||
         std::ranges::binary_search(calendar, PlaceInPeriod(step, kDaysInWeek * steps_in_day));
}

// The calendar of a series that has values at these ascending steps.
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

// The index of the calendar that fits those steps best.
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

}  // namespace

TimeAxis::TimeAxis(const SeriesTable& table, const SeriesStep& trained)
    : has_times_of_day_(table.has_times_of_day()) {
  using enum SeriesStep::Unit;
  Measure(kNumber, table);
  if (table.has_dates()) {
    const double time_of_day = table.stamp(0).date().second_of_day;
    is_daily_ = true;
    for (int32_t row = 1; is_daily_ && row < table.rows(); ++row)
      is_daily_ = table.stamp(row).date().second_of_day == time_of_day;
    Measure(kSecond, table);
    const bool may_be_months =
        trained.unit != kSecond && (step_.size == 0 || step_.size >= 24 * kSecondsInDay);
    if (may_be_months && FindDaysOfMonths(table, trained.unit == kMonth || !IsEven(table)))
      Measure(kMonth, table);
  }
  if (trained.unit != kUnknown) {
    if (trained.unit == step_.unit) TakeIfItFits(trained, /*finds_calendars=*/false, table);
  } else if (step_.unit == kSecond && step_.size >= 1) {
    // Rows on Mondays, Wednesdays and Fridays are daily ones.
    if (is_daily_ && step_.size > kSecondsInDay && !IsEven(table)) {
      TakeIfItFits({kSecond, kSecondsInDay}, /*finds_calendars=*/true, table);
    } else if (std::fmod(kSecondsInDay, step_.size) == 0) {
      FindCalendars(table);
    }
  }
}

void TimeAxis::TakeIfItFits(const SeriesStep& step, bool finds_calendars,
                            const SeriesTable& table) {
  if (!(step.size > 0)) return;
  const SeriesStep measured = std::exchange(step_, step);
  finds_calendars ? FindCalendars(table) : ChooseCalendars(table);
  if (std::abs(LowerMedianOf(Distances(table), 1) - 1) <= kTolerance) return;
  step_ = measured;
  calendars_.clear();
}

// In steps, between the neighbours among the rows at open times.
std::vector<double> TimeAxis::Distances(const SeriesTable& table) const {
  std::vector<double> distances;
  distances.reserve(table.rows());
  for (size_t series = 0; series < table.series().size(); ++series) {
    const RowStamp* before = nullptr;
    for (const RowStamp& row : table.StampsOf(table.series()[series])) {
      if (!IsOpen(series, row)) continue;
      if (before != nullptr) distances.push_back(StepsBetween(series, *before, row));
      before = &row;
    }
  }
  return distances;
}

void TimeAxis::Measure(SeriesStep::Unit unit, const SeriesTable& table) {
  step_ = {unit, 1};
  step_.size = LowerMedianOf(Distances(table), 0);
}

bool TimeAxis::IsEven(const SeriesTable& table) const {
  return std::ranges::all_of(Distances(table), [](double steps) {
    return std::abs(steps - std::round(steps)) <= kTolerance;
  });
}

// Returns whether the series are in months. A holiday may shift a row by some days.
bool TimeAxis::FindDaysOfMonths(const SeriesTable& table, bool allows_shifts) {
  constexpr int64_t kLongestShift = 6;
  for (const SeriesTable::Series& series : table.series()) {
    const auto [day, shift] = FindDayOfMonth(table.StampsOf(series));
    // Weekdays may be 4 weeks apart and the last of their months by chance.
    if (allows_shifts ? shift > kLongestShift : shift > 0 || day < 0) return false;
    days_of_month_.push_back(day);
  }
  return true;
}

std::vector<int64_t> TimeAxis::StepsWithValues(const SeriesTable& table, size_t series) const {
  std::vector<int64_t> steps;
  for (const RowStamp& row : table.StampsOf(table.series()[series])) {
    if (row.has_values != 0) steps.push_back(StepSinceMonday(row));
  }
  return steps;
}

void TimeAxis::FindCalendars(const SeriesTable& table) {
  constexpr size_t kMaxCalendars = 32;
  std::map<WeeklyCalendar, int64_t> rows;
  for (size_t series = 0; series < table.series().size(); ++series) {
    const std::vector<int64_t> steps = StepsWithValues(table, series);
    rows[FindWeeklyCalendar(steps, steps_in_day())] += std::ssize(steps);
  }
  if (rows.size() == 1 && rows.begin()->first.empty()) return;
  std::vector<WeeklyCalendar>& found = step_.calendars;
  for (const auto& [calendar, count] : rows) found.push_back(calendar);
  std::ranges::stable_sort(found, std::greater(), [&](const auto& each) { return rows.at(each); });
  if (found.size() > kMaxCalendars) {
    found.resize(kMaxCalendars);
    found.back().clear();  // The other series have gaps instead.
  }
  ChooseCalendars(table);
}

void TimeAxis::ChooseCalendars(const SeriesTable& table) {
  for (size_t series = 0; !step_.calendars.empty() && series < table.series().size(); ++series) {
    calendars_.push_back(
        ChooseWeeklyCalendar(step_.calendars, StepsWithValues(table, series), steps_in_day()));
  }
}

const WeeklyCalendar& TimeAxis::CalendarOf(size_t series) const {
  static const WeeklyCalendar kNeverClosed;
  return calendars_.empty() ? kNeverClosed : step_.calendars[calendars_[series]];
}

// 1970 began on a Thursday.
int64_t TimeAxis::StepSinceMonday(const RowStamp& row) const {
  return static_cast<int64_t>(std::floor((row.local_seconds() + 3 * kSecondsInDay) / step_.size));
}

bool TimeAxis::IsOpen(size_t series, const RowStamp& row) const {
  return !HasClosedSteps(series) ||
         IsOpenAt(CalendarOf(series), StepSinceMonday(row), steps_in_day());
}

double TimeAxis::PositionOf(size_t series, const RowStamp& row) const {
  if (step_.unit == SeriesStep::Unit::kMonth)
    return static_cast<double>((MonthOf(row.date()) - std::chrono::year(1970) / 1).count());
  return is_daily_ || HasClosedSteps(series) ? row.local_seconds() : row.time;
}

double TimeAxis::StepsBetween(size_t series, const RowStamp& from, const RowStamp& to) const {
  return (PositionOf(series, to) - PositionOf(series, from)) / step_.size -
         static_cast<double>(ClosedStepsBetween(series, from, to));
}

int64_t TimeAxis::ClosedStepsBetween(size_t series, const RowStamp& from,
                                     const RowStamp& to) const {
  if (!HasClosedSteps(series)) return 0;
  const auto closed_before = [&](const RowStamp& row) {
    const int64_t step = StepSinceMonday(row);
    return step - CountOpenStepsBefore(CalendarOf(series), step, steps_in_day());
  };
  return closed_before(to) - closed_before(from);
}

std::string TimeAxis::After(size_t series, const RowStamp& row, int steps) const {
  double distance = steps * step_.size;
  if (step_.unit == SeriesStep::Unit::kNumber) return fmt::format("{:.15g}", row.time + distance);
  DateTime later = row.date();
  later.has_time = has_times_of_day_;
  if (step_.unit == SeriesStep::Unit::kMonth) {
    later.day = DayInMonth(MonthOf(later) + std::chrono::months(std::lround(distance)),
                           days_of_month_[series]);
    return ToString(later);
  }
  if (HasClosedSteps(series)) {
    const WeeklyCalendar& calendar = CalendarOf(series);
    const int64_t now = StepSinceMonday(row);
    const int64_t number = CountOpenStepsBefore(calendar, now, steps_in_day()) + steps;
    distance =
        static_cast<double>(FindOpenStep(calendar, number, steps_in_day()) - now) * step_.size;
  }
  return ToString(later.Plus(distance));
}

std::string ToString(const SeriesStep& step) {
  const auto count = [](double size, std::string_view unit) {
    return fmt::format("{:g} {}{}", size, unit, size == 1 ? "" : "s");
  };
  if (step.unit == SeriesStep::Unit::kMonth) return count(step.size, "month");
  if (step.unit != SeriesStep::Unit::kSecond) return fmt::format("{:g}", step.size);
  for (const auto& [seconds, unit] :
       {std::pair(kSecondsInDay, "day"), {3600, "hour"}, {60, "minute"}}) {
    if (std::fmod(step.size, seconds) == 0) return count(step.size / seconds, unit);
  }
  return count(step.size, "second");
}

}  // namespace paddle_lite
