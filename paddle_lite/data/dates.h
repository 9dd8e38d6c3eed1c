// Dates and times of day, as tables have them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "proto/trainer_config.pb.h"

namespace paddle_lite {

inline constexpr double kSecondsInDay = 86400;

struct DateTime {
  std::chrono::sys_days day;  // As it is written, so in its own time zone.
  double second_of_day = 0;
  bool has_time = false;
  std::optional<int> offset_minutes = {};  // From UTC, if it is written.

  // Both count from 1970. Without a time zone they are equal.
  double local_seconds() const {
    return static_cast<double>(day.time_since_epoch().count()) * kSecondsInDay + second_of_day;
  }
  double seconds() const { return local_seconds() - 60.0 * offset_minutes.value_or(0); }
  std::chrono::year_month_day date() const { return day; }
  // From 0 for Monday.
  int weekday() const { return static_cast<int>(std::chrono::weekday(day).iso_encoding()) - 1; }

  DateTime Plus(double added_seconds) const;
};

// Reads 2025-03-04, 2025/03/04 and 2025-03, then any of 14:30, T14:30:05.25 and 2:30 PM, and then
// Z, UTC or an offset such as +01:00. A date that ends in its year needs an `order`, but 04.03.2025
// starts with the day by default. Gives nothing for any other text.
std::optional<DateTime> ParseDateTime(std::string_view text, DataConfig::DateOrder order);

// What a message should add about a text that ParseDateTime refuses. `is_from_file` says whether
// reading options apply to it.
std::string AdviceOnDate(std::string_view text, bool is_from_file);

// As in ISO 8601, with a time and a zone only if it has them.
std::string ToString(const DateTime& time);

}  // namespace paddle_lite
