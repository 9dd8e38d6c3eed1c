#include "paddle_lite/data/cells/column_survey.h"

namespace paddle_lite {

void NumberSurvey::Add(const WrittenNumber& number) {
  const double one = std::abs(number.with_point.value_or(number.with_comma.value_or(0)));
  const double size = std::min(one, std::abs(number.with_comma.value_or(one)));
  ++count;
  largest = std::max(largest, size);
  if (number.has_exponent) return;
  if (number.is_ambiguous()) {
    ++ambiguous;
    ambiguous_range.Add(size);
    has_padded_group = has_padded_group || number.ends_in_zero;
  } else if (number.has_dot || number.has_comma) {
    ++(number.with_point ? only_point : only_comma);
  } else if (size >= 1000) {
    has_ungrouped = true;
  } else if (size >= 100) {
    hundreds.Add(size);
  }
}

DecimalMark NumberSurvey::Mark() const {
  const int64_t marked = only_point + only_comma + ambiguous;
  const bool has_points = !AreStrays(only_point, marked);
  const bool has_commas = !AreStrays(only_comma, marked);
  if (has_points) return has_commas ? DecimalMark::kBoth : DecimalMark::kPoint;
  return has_commas ? DecimalMark::kComma : DecimalMark::kUnknown;
}

void DateSurvey::Add(const WrittenDate& date) {
  ++count;
  if (date.separator == 0) return;
  ++ordered;
  separator = date.separator;
  for (size_t order = 0; order < valid.size(); ++order) {
    const std::optional<DateTime>& reading = date.in_order[order];
    if (!reading) continue;
    ++valid[order];
    days[order].Add(reading->local_seconds() / kSecondsInDay);
  }
}

bool DateSurvey::HasOneOrder() const { return AreStrays(ordered - std::ranges::max(valid), count); }

bool DateSurvey::Allows(DataConfig::DateOrder order) const {
  if (valid[order] == 0) return false;
  if (order == DataConfig::YEAR_FIRST) return valid[order] == std::ranges::max(valid);
  // A mistyped day, as in 31/02/24, makes a valid year.
  return valid[order] == std::max(valid[DataConfig::DAY_FIRST], valid[DataConfig::MONTH_FIRST]) &&
         AreStrays(valid[DataConfig::YEAR_FIRST] - valid[order], ordered);
}

bool DateSurvey::MayStartWithYear() const {
  if (!Allows(DataConfig::YEAR_FIRST)) return false;
  const double span = days[DataConfig::YEAR_FIRST].span();
  return std::ranges::none_of(
      std::array{DataConfig::DAY_FIRST, DataConfig::MONTH_FIRST}, [&](DataConfig::DateOrder order) {
        // With dashes, the year is as often first as last.
        return Allows(order) &&
               (days[order].span() < span || (days[order].span() == span && separator != '-'));
      });
}

std::optional<DataConfig::DateOrder> DateSurvey::Order() const {
  const bool is_day_first = Allows(DataConfig::DAY_FIRST);
  const bool is_month_first = Allows(DataConfig::MONTH_FIRST);
  if (MayStartWithYear())
    return is_day_first || is_month_first ? std::nullopt : std::optional(DataConfig::YEAR_FIRST);
  if (is_day_first == is_month_first) return std::nullopt;
  return is_day_first ? DataConfig::DAY_FIRST : DataConfig::MONTH_FIRST;
}

}  // namespace paddle_lite
