#include "paddle_lite/data/dates.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "paddle_lite/data/rows/line_reader.h"

namespace paddle_lite {
namespace {

class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  std::optional<DateTime> Scan(DataConfig::DateOrder order) {
    DateTime time;
    if (!ScanDate(order, time)) return std::nullopt;
    if (rest_.empty()) return time;
    const bool is_whole = (Skip("T") || Skip(" ")) && ScanTime(time) && ScanZone(time);
    return is_whole && rest_.empty() ? std::optional(time) : std::nullopt;
  }

 private:
  static constexpr int kNoNumber = -1;

  bool Skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  size_t CountDigits() const {
    return std::min(rest_.find_first_not_of("0123456789"), rest_.size());
  }

  // Takes at most `most` digits, and gives kNoNumber unless there are at least `least`.
  int TakeNumber(size_t least, size_t most) {
    const size_t count = std::min(CountDigits(), most);
    int value = 0;
    for (const char digit : rest_.substr(0, count)) value = 10 * value + (digit - '0');
    rest_.remove_prefix(count);
    return count < least ? kNoNumber : value;
  }

  bool ScanDate(DataConfig::DateOrder order, DateTime& time) {
    const bool starts_with_year = CountDigits() == 4;
    int year = TakeNumber(1, starts_with_year ? 4 : 2);
    if (rest_.find_first_of("-/.") != 0) return false;
    const std::string_view separator = rest_.substr(0, 1);
    Skip(separator);
    const bool is_month_alone = starts_with_year && separator == "-" && rest_.size() == 2;
    int month = TakeNumber(is_month_alone ? 2 : 1, 2);
    if (!is_month_alone && !Skip(separator)) return false;
    int day = is_month_alone ? 1 : starts_with_year ? TakeNumber(1, 2) : TakeNumber(4, 4);
    if (!starts_with_year) {
      if (order == DataConfig::YEAR_FIRST && separator != ".") return false;
      std::swap(year, day);
      if (order == DataConfig::MONTH_FIRST) std::swap(month, day);
    }
    if (year < 0 || month < 0 || day < 0) return false;
    const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
    if (date.ok()) time.day = date;
    return date.ok();
  }

  bool ScanTime(DateTime& time) {
    int hour = TakeNumber(1, 2);
    const int minute = Skip(":") ? TakeNumber(2, 2) : kNoNumber;
    double second = Skip(":") ? TakeNumber(2, 2) : 0;
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60)
      return false;
    if (Skip(".")) {
      for (double unit = 0.1; CountDigits() > 0; unit /= 10) second += unit * TakeNumber(1, 1);
    }
    Skip(" ");
    const bool is_afternoon = Skip("PM") || Skip("pm");
    if (is_afternoon || Skip("AM") || Skip("am")) {
      if (hour < 1 || hour > 12) return false;
      hour = hour % 12 + (is_afternoon ? 12 : 0);
      Skip(" ");
    }
    time.has_time = true;
    time.second_of_day = 3600.0 * hour + 60.0 * minute + second;
    return true;
  }

  bool ScanZone(DateTime& time) {
    if (Skip("Z") || Skip("UTC")) time.offset_minutes = 0;
    const bool is_west = Skip("-");
    if (!is_west && !Skip("+")) return true;
    const int hours = TakeNumber(2, 2);
    const int minutes = Skip(":") || CountDigits() > 0 ? TakeNumber(2, 2) : 0;
    time.offset_minutes = (is_west ? -1 : 1) * (60 * hours + minutes);
    return hours >= 0 && hours <= 23 && minutes >= 0 && minutes <= 59;
  }

  std::string_view rest_;
};

}  // namespace

DateTime DateTime::Plus(double added_seconds) const {
  DateTime later = *this;
  // Rounding to milliseconds keeps a sum from falling just short of a whole second.
  const double seconds = std::round((second_of_day + added_seconds) * 1000) / 1000;
  const double days = std::floor(seconds / kSecondsInDay);
  later.day += std::chrono::days(static_cast<int64_t>(days));
  later.second_of_day = seconds - days * kSecondsInDay;
  later.has_time = has_time || std::fmod(added_seconds, kSecondsInDay) != 0;
  return later;
}

std::optional<DateTime> ParseDateTime(std::string_view text, DataConfig::DateOrder order) {
  return DateScanner(text).Scan(order);
}

std::string AdviceOnDate(std::string_view text, bool is_from_file) {
  const bool is_day_first = ParseDateTime(text, DataConfig::DAY_FIRST).has_value();
  const bool is_month_first = ParseDateTime(text, DataConfig::MONTH_FIRST).has_value();
  if (!is_from_file || (!is_day_first && !is_month_first))
    return "; write it as 2025-03-04 or 2025-03-04 14:30";
  if (is_day_first && is_month_first)
    return "; set `date_order: DAY_FIRST` or " + ReadingOption("date_order: MONTH_FIRST");
  return "; set " +
         ReadingOption(is_day_first ? "date_order: DAY_FIRST" : "date_order: MONTH_FIRST");
}

std::string ToString(const DateTime& time) {
  const std::chrono::year_month_day date = time.date();
  std::string text =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (!time.has_time) return text;
  const int64_t milliseconds = std::llround(time.second_of_day * 1000);
  const int64_t second = milliseconds / 1000;
  text += fmt::format(" {:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
  if (milliseconds % 1000 != 0) text += fmt::format(".{:03}", milliseconds % 1000);
  if (!time.offset_minutes) return text;
  const int offset = *time.offset_minutes;
  return text + fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 60,
                            std::abs(offset) % 60);
}

}  // namespace paddle_lite
