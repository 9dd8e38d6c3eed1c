// Finds the days and hours of the week at which a series is closed. Steps are numbered from a
// Monday's midnight, and a day is a whole number of them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "paddle_lite/data/rows/column_ref.h"

namespace paddle_lite {

// The calendar of a series that has values at these ascending steps.
WeeklyCalendar FindWeeklyCalendar(std::span<const int64_t> steps, int64_t steps_in_day);

// The index of the calendar that fits those steps best.
size_t ChooseWeeklyCalendar(const std::vector<WeeklyCalendar>& calendars,
                            std::span<const int64_t> steps, int64_t steps_in_day);

// Numbers the open steps. A closed step has the number of the next open one.
int64_t CountOpenStepsBefore(const WeeklyCalendar& calendar, int64_t step, int64_t steps_in_day);
// The step that has this number among the open ones. The calendar must not be empty.
int64_t FindOpenStep(const WeeklyCalendar& calendar, int64_t number, int64_t steps_in_day);

bool IsOpenAt(const WeeklyCalendar& calendar, int64_t step, int64_t steps_in_day);

}  // namespace paddle_lite
