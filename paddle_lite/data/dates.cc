#include "paddle_lite/data/dates.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>

#include "paddle_lite/data/cells/written_number.h"

namespace paddle_lite {
namespace {

bool IsAsciiLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool StartsWithInAnyCase(std::string_view text, std::string_view start) {
  const auto lower = [](char c) { return IsAsciiLetter(c) ? c | 0x20 : c; };
  return std::ranges::equal(text.substr(0, start.size()), start, {}, lower, lower);
}

class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  WrittenDate Scan() {
    static constexpr auto kWeekdays = std::to_array<std::string_view>(
        {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
    if (TakeName(kWeekdays) > 0 && TakeSeparator() == 0) return {};
    const size_t digits = CountDigits();
    const bool has_date = digits >= 8 ? ScanCompact() : ScanQuarter() || ScanParts();
    if (!has_date) return {};
    if (rest_.empty()) return date_;
    DateTime time;
    const bool is_packed = digits >= 8 && rest_.find(':') > 4;
    const bool is_apart = Skip("T") || Skip(" at ") || Skip(", ") || Skip("  ") || Skip(" ");
    if (!(is_packed ? ScanPackedTime(time) : is_apart && ScanTime(time)) || !ScanZone(time) ||
        !rest_.empty())
      return {};
    for (std::optional<DateTime>& reading : date_.in_order) {
      if (!reading) continue;
      time.day = reading->day;
      reading = time;
    }
    return date_;
  }

 private:
  static constexpr int kNoNumber = -1;

  // A number, or the name of a month.
  struct Part {
    int value = kNoNumber;
    size_t digits = 0;

    bool is_name() const { return value > 0 && digits == 0; }
    bool is_short() const { return digits == 1 || digits == 2; }
    // Two digits stand for 1969 to 2068, as in POSIX.
    int year() const {
      if (digits == 2) return value + (value < 69 ? 2000 : 1900);
      return digits == 4 ? value : kNoNumber;
    }
  };

  static std::optional<DateTime> DayOf(int year, int month, int day) {
    if (year < 0 || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
    const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
    return date.ok() ? std::optional(DateTime{date}) : std::nullopt;
  }

  bool SetDay(int year, int month, int day) {
    date_.in_order.fill(DayOf(year, month, day));
    return date_.is_date();
  }

  bool Skip(std::string_view text) {
    if (!StartsWithInAnyCase(rest_, text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  size_t CountDigits() const {
    return std::ranges::find_if(rest_, [](char c) { return c < '0' || c > '9'; }) - rest_.begin();
  }

  // Takes at most `most` digits, and gives kNoNumber unless there are at least `least`.
  int TakeNumber(size_t least, size_t most) {
    const size_t count = std::min(CountDigits(), most);
    int value = 0;
    for (const char digit : rest_.substr(0, count)) value = 10 * value + (digit - '0');
    rest_.remove_prefix(count);
    return count < least ? kNoNumber : value;
  }

  // Takes a word that is one of the names, or at least three letters of its start. Gives its
  // position from 1, or 0.
  int TakeName(std::span<const std::string_view> names) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, IsAsciiLetter));
    for (size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
      if (!StartsWithInAnyCase(names[i], word)) continue;
      rest_.remove_prefix(word.size());
      return static_cast<int>(i) + 1;
    }
    return 0;
  }

  Part TakePart() {
    static constexpr auto kMonths = std::to_array<std::string_view>(
        {"january", "february", "march", "april", "may", "june", "july", "august", "september",
         "october", "november", "december"});
    const size_t digits = CountDigits();
    if (digits == 0) return {TakeName(kMonths)};
    const Part part{TakeNumber(1, 4), digits};
    if (!rest_.empty() && IsAsciiLetter(rest_[0])) {
      for (const std::string_view ending : {"st", "nd", "rd", "th"}) Skip(ending);
    }
    return part;
  }

  // Gives a dash, a slash, a dot, a space, or 0 for none.
  char TakeSeparator() {
    if (rest_.empty()) return 0;
    const char first = rest_[0];
    if (first == '-' || first == '/' || first == '.' || first == ',') {
      rest_.remove_prefix(1);
      if (first == '.' || first == ',') Skip(" ");
      return first == ',' ? ' ' : first;
    }
    if (Skip("年") || Skip("月")) return '-';
    return Skip(" of ") || Skip(" ") ? ' ' : 0;
  }

  bool ScanCompact() {
    constexpr int kFirstYear = 1800;
    constexpr int kLastYear = 2199;
    date_.is_compact = HasCompactDateLength(rest_);
    if (!date_.is_compact && (CountDigits() > 8 || rest_.substr(8).find_first_of("T ") != 0))
      return false;
    const int year = TakeNumber(4, 4);
    const int month = TakeNumber(2, 2);
    return year >= kFirstYear && year <= kLastYear && SetDay(year, month, TakeNumber(2, 2));
  }

  // 2024Q1 and Q1 2024 stand for the quarter's first day.
  bool ScanQuarter() {
    if (rest_.size() > 7 || rest_.find('Q') == std::string_view::npos) return false;
    int year = TakeNumber(4, 4);
    TakeSeparator();
    const int quarter = Skip("Q") ? TakeNumber(1, 1) : kNoNumber;
    if (year == kNoNumber && TakeSeparator() != 0) year = TakeNumber(4, 4);
    return SetDay(year, 3 * quarter - 2, 1);
  }

  bool ScanParts() {
    const Part first = TakePart();
    const char separator = TakeSeparator();
    const Part second = TakePart();
    if (rest_.empty() || rest_ == "月") {
      rest_ = {};
      return SetMonth(first, separator, second);
    }
    const char next_separator = TakeSeparator();
    const Part third = TakePart();
    Skip("日");
    if (first.is_name())
      return second.is_short() && SetDay(third.year(), first.value, second.value);
    if (second.is_name() && first.is_short())
      return SetDay(third.year(), second.value, first.value);
    if (!second.is_name() &&
        (!second.is_short() || separator != next_separator || separator == 0 || separator == ' '))
      return false;
    if (first.digits == 4)
      return third.is_short() && SetDay(first.value, second.value, third.value);
    return first.is_short() && SetInEachOrder(first, separator, second, third);
  }

  // A month stands for its first day. Excel writes one as Mar-24.
  bool SetMonth(const Part& first, char separator, const Part& second) {
    const bool is_joined = separator == '-' || separator == '/';
    if (first.digits == 4 && (second.is_name() || (second.digits == 2 && is_joined)))
      return SetDay(first.value, second.value, 1);
    const bool is_month_and_year = first.is_name()
                                       ? second.digits == 4 || separator == '-'
                                       : first.is_short() && second.digits == 4 && separator == '/';
    return is_month_and_year && SetDay(second.year(), first.value, 1);
  }

  bool SetInEachOrder(const Part& first, char separator, const Part& second, const Part& third) {
    date_.separator = separator;
    date_.has_short_year = third.digits == 2;
    // 1.2.10 is more likely the number of a version.
    if (date_.has_short_year && separator == '.' && first.digits + second.digits < 4) return false;
    if (date_.has_short_year)
      date_.in_order[DataConfig::YEAR_FIRST] = DayOf(first.year(), second.value, third.value);
    date_.in_order[DataConfig::DAY_FIRST] = DayOf(third.year(), second.value, first.value);
    date_.in_order[DataConfig::MONTH_FIRST] = DayOf(third.year(), first.value, second.value);
    return date_.is_date();
  }

  // 1430 or 143005.
  bool ScanPackedTime(DateTime& time) {
    const int hour = TakeNumber(2, 2);
    const int minute = TakeNumber(2, 2);
    const int second = CountDigits() > 0 ? TakeNumber(2, 2) : 0;
    time.has_time = true;
    time.second_of_day = 3600.0 * hour + 60.0 * minute + second;
    return hour >= 0 && hour <= 23 && minute >= 0 && minute <= 59 && second >= 0 && second <= 60;
  }

  bool ScanTime(DateTime& time) {
    int hour = TakeNumber(1, 2);
    const int minute = Skip(":") ? TakeNumber(2, 2) : kNoNumber;
    double second = Skip(":") ? TakeNumber(2, 2) : 0;
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60)
      return false;
    if (Skip(".") || Skip(",")) {
      for (double unit = 0.1; CountDigits() > 0; unit /= 10) second += unit * TakeNumber(1, 1);
    }
    if (!Skip(" ")) Skip("\u202f");  // Recent systems put a narrow space before AM and PM.
    const bool is_afternoon = Skip("PM");
    if (is_afternoon || Skip("AM")) {
      if (hour < 1 || hour > 12) return false;
      hour = hour % 12 + (is_afternoon ? 12 : 0);
      Skip(" ");
    }
    time.has_time = true;
    time.second_of_day = 3600.0 * hour + 60.0 * minute + second;
    return true;
  }

  bool ScanZone(DateTime& time) {
    if (Skip("Z") || Skip("UTC") || Skip("GMT")) time.offset_minutes = 0;
    const bool is_west = Skip("-");
    if (!is_west && !Skip("+")) return true;
    const int hours = TakeNumber(2, 2);
    const int minutes = Skip(":") || CountDigits() > 0 ? TakeNumber(2, 2) : 0;
    time.offset_minutes = (is_west ? -1 : 1) * (60 * hours + minutes);
    return hours >= 0 && hours <= 23 && minutes >= 0 && minutes <= 59;
  }

  std::string_view rest_;
  WrittenDate date_;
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

WrittenDate ScanDate(std::string_view text) { return DateScanner(text).Scan(); }

WrittenDate ScanSerialDate(std::string_view text) {
  using std::chrono::December;
  constexpr std::chrono::sys_days kDayZero = std::chrono::year(1899) / December / 30;
  const std::optional<double> days = ParseExactly<double>(text);
  WrittenDate date{.is_compact = true};
  if (days && IsSerialDate(*days))
    date.in_order.fill(DateTime{kDayZero}.Plus(std::round(*days * kSecondsInDay)));
  return date;
}

bool HasCompactDateLength(std::string_view text) {
  return (text.size() == 8 || text.size() == 12 || text.size() == 14) &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<DateTime> ParseDateTime(std::string_view text) {
  const WrittenDate date = ScanDate(text);
  return date.separator == 0 ? date.in_order[0] : std::nullopt;
}

std::string ToString(const DateTime& time) {
  std::string text;
  WriteDateTime(time, text);
  return text;
}

void WriteDateTime(const DateTime& time, std::string& text) {
  text.clear();
  const auto end = std::back_inserter(text);
  const std::chrono::year_month_day date = time.date();
  fmt::format_to(end, "{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (!time.has_time) return;
  const int64_t milliseconds = std::llround(time.second_of_day * 1000);
  const int64_t second = milliseconds / 1000;
  // The end of a day is written as a leap second, so that it can be read again.
  const int64_t minute = std::min<int64_t>(second / 60, 24 * 60 - 1);
  fmt::format_to(end, " {:02}:{:02}:{:02}", minute / 60, minute % 60, second - 60 * minute);
  if (milliseconds % 1000 != 0) fmt::format_to(end, ".{:03}", milliseconds % 1000);
  if (!time.offset_minutes) return;
  const int offset = *time.offset_minutes;
  fmt::format_to(end, "{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 60,
                 std::abs(offset) % 60);
}

}  // namespace paddle_lite
