// Dates and times of day, as tables have them.
#pragma once

#include <array>
#include <chrono>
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

// What one cell could mean.
struct WrittenDate {
  // Its reading under each DateOrder. They differ only if it has a `separator`.
  std::array<std::optional<DateTime>, DataConfig::DateOrder_ARRAYSIZE> in_order = {};
  char separator = 0;  // Set if it is three numbers whose order has to be known, as in 03/04/2025.
  bool has_short_year = false;
  bool is_compact = false;  // Whether it could be a number too, as 20240316 could.

  bool is_date() const { return in_order[0] || in_order[1] || in_order[2]; }
};

// Reads a day, a month or a quarter, then any of 14:30, T14:30:05.25 and 2:30 PM, and then Z, UTC
// or an offset such as +01:00. docs/tables.md lists the spellings.
WrittenDate ScanDate(std::string_view text);
// A spreadsheet's count of days, such as 45367, for the years 1954 to 2091.
inline bool IsSerialDate(double days) { return days >= 20'000 && days < 70'000; }
WrittenDate ScanSerialDate(std::string_view text);
// Whether the text is as many digits as 20240316 has, without or with a time.
bool HasCompactDateLength(std::string_view text);

// Gives nothing unless the text is a date whatever the order, as all are that a CellReader gives.
std::optional<DateTime> ParseDateTime(std::string_view text);

// As in ISO 8601, with a time and a zone only if it has them.
std::string ToString(const DateTime& time);
// The same, into the memory that `text` has.
void WriteDateTime(const DateTime& time, std::string& text);

}  // namespace paddle_lite
