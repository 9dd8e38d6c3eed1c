#include "paddle_lite/data/cells/cell_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/check.h"
#include "paddle_lite/data/cells/missing_values.h"
#include "paddle_lite/data/rows/line_reader.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// A window's list of values is its encoder's to split.
bool HoldsValues(const ColumnRef& column, bool is_from_file) {
  return column.type != CellType::kText && (is_from_file || column.series.steps() == 0);
}

// The role under which a column's ambiguous cells have the size of the training data's numbers, if
// just one role gives that.
MarkRole RoleBySize(const ValueRange& as_decimals, const Notation& trained) {
  constexpr double kLeeway = 10;
  if (as_decimals.span() < 0) return MarkRole::kUnseen;
  const auto fits = [&](double factor) {
    return factor * as_decimals.least * kLeeway >= trained.smallest &&
           factor * as_decimals.greatest <= trained.largest * kLeeway;
  };
  if (!fits(1000)) return fits(1) ? MarkRole::kDecimal : MarkRole::kUnseen;
  return fits(1) && trained.has_fractions ? MarkRole::kUnseen : MarkRole::kThousands;
}

void NoteNumber(const WrittenNumber& number, bool has_decimal_point, double value,
                Notation& notation) {
  if (number.has_dot) notation.dot = has_decimal_point ? MarkRole::kDecimal : MarkRole::kThousands;
  if (number.has_comma)
    notation.comma = has_decimal_point ? MarkRole::kThousands : MarkRole::kDecimal;
  if (number.currency != 0) notation.currency = number.currency;
  notation.has_percent = notation.has_percent || number.is_percent;
  notation.has_fractions = notation.has_fractions || value != std::trunc(value);
  if (value == 0) return;
  const double size = std::abs(value);
  notation.smallest = notation.largest == 0 ? size : std::min(notation.smallest, size);
  notation.largest = std::max(notation.largest, size);
}

}  // namespace

CellReader::CellReader(std::span<const ColumnRef> columns, const ReadOptions* options)
    : is_from_file_(options != nullptr), options_(options != nullptr ? *options : ReadOptions()) {
  columns_.reserve(columns.size());
  for (const ColumnRef& column : columns) {
    columns_.push_back({column});
    if (!is_from_file_ && !has_values_ && column.words_in_cells)
      options_.config = *column.words_in_cells;
    has_values_ = has_values_ || HoldsValues(column, is_from_file_);
  }
}

void CellReader::Restart() {
  for (State& state : columns_) state.found = {};
  surveyed_ = Extent::kNothing;
  consensus_.reset();
}

void CellReader::Adopt(std::span<const ColumnSurvey> surveys) {
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].found.survey = surveys[i];
  surveyed_ = Extent::kAll;
  consensus_.reset();
}

bool CellReader::Read(std::span<std::string> row, const RowScan& scan) {
  if (!has_values_) return true;
  scan_ = scan ? &scan : nullptr;
  if (!scan && surveyed_ == Extent::kNothing) Observe(row);
  bool is_usable = true;
  for (size_t i = 0; i < columns_.size(); ++i) {
    State& state = columns_[i];
    if (!HoldsValues(state.column, is_from_file_) || ReadCell(state, row[i])) continue;
    if (std::ranges::count(options_.config.missing(), row[i]) > 0) {
      row[i].clear();
    } else if (IsMissingValue(row[i])) {
      continue;
    } else {
      ReadStray(state, row[i]);
    }
    is_usable = is_usable && !state.column.needs_value;
  }
  return is_usable;
}

std::vector<std::string> CellReader::TakeNotices() {
  std::vector<std::string> notices;
  for (State& state : columns_) {
    if (state.found.strays == 0) continue;
    std::string notice = fmt::format(
        "{}: cells that hold no {}, such as {:.60}, are read as missing: {}",
        state.column.Describe(), state.column.type == CellType::kNumber ? "number" : "date",
        JsonString(state.found.first_stray), std::exchange(state.found.strays, 0));
    if (std::ranges::count(notices, notice) == 0) notices.push_back(std::move(notice));
  }
  return notices;
}

void CellReader::Survey(Extent extent) {
  constexpr int64_t kTopRows = 1000;
  if (scan_ == nullptr || surveyed_ >= extent) return;
  for (State& state : columns_) state.found.survey = {};
  int64_t rows_left = extent == Extent::kTop ? kTopRows : INT64_MAX;
  (*scan_)([this, &rows_left](std::span<const std::string> row) {
    Observe(row);
    return --rows_left > 0;
  });
  surveyed_ = rows_left > 0 ? Extent::kAll : extent;
}

void CellReader::Observe(std::span<const std::string> row) {
  consensus_.reset();
  for (size_t i = 0; i < columns_.size(); ++i) {
    const CellType type = columns_[i].column.type;
    if (!HoldsValues(columns_[i].column, is_from_file_)) continue;
    ColumnSurvey& survey = columns_[i].found.survey;
    const WrittenDate date = type == CellType::kNumber ? WrittenDate() : DateIn(row[i], type);
    const bool is_plainly_date = type == CellType::kDate || (date.is_date() && !date.is_compact);
    const WrittenNumber number = is_plainly_date ? WrittenNumber() : NumberIn(row[i]);
    if (date.is_date()) survey.dates.Add(date);
    if (number.is_number()) survey.numbers.Add(number);
    if (date.is_date() || number.is_number() || !IsMissing(row[i])) ++survey.filled;
  }
}

const CellReader::Consensus& CellReader::TableConsensus() {
  if (consensus_) return *consensus_;
  Consensus table;
  bool do_dates_differ = false;
  for (const State& state : columns_) {
    const auto& [filled, numbers, dates] = state.found.survey;
    const DecimalMark mark = numbers.Mark();
    if (mark != DecimalMark::kUnknown &&
        !AreStrays(numbers.only_point + numbers.only_comma, filled))
      table.mark =
          table.mark == DecimalMark::kUnknown || table.mark == mark ? mark : DecimalMark::kBoth;
    const std::optional<DataConfig::DateOrder> order = dates.Order();
    if (!order) continue;
    do_dates_differ = do_dates_differ || (table.date_order && table.date_order != order);
    table.date_order = order;
    table.date_separator = dates.separator;
  }
  if (do_dates_differ) table.date_order.reset();
  return consensus_.emplace(table);
}

bool CellReader::IsMissing(const std::string& cell) const {
  return IsMissingValue(cell) || IsPlaceholder(cell) ||
         std::ranges::count(options_.config.missing(), cell) > 0;
}

// The readings that the options leave.
WrittenNumber CellReader::NumberIn(const std::string& cell) const {
  if (std::ranges::count(options_.config.missing(), cell) > 0) return {};
  WrittenNumber number = ScanNumber(cell);
  const auto is_its_unit = [&](const std::string& unit) { return FoldCase(unit) == number.unit; };
  if (!number.unit.empty() && std::ranges::none_of(options_.config.units(), is_its_unit)) return {};
  const DataConfig& given = options_.explicit_config;
  if (given.has_decimal_comma() && !number.has_exponent) {
    (given.decimal_comma() ? number.with_point : number.with_comma).reset();
  }
  return number;
}

WrittenDate CellReader::DateIn(const std::string& cell, CellType type) const {
  if (std::ranges::count(options_.config.missing(), cell) > 0) return {};
  WrittenDate date = ScanDate(cell);
  if (!date.is_date() && type == CellType::kDate) return ScanSerialDate(cell);
  const DataConfig& given = options_.explicit_config;
  // YEAR_FIRST is the default, and says nothing about a date that ends in its year.
  if (date.separator == 0 || !given.has_date_order() ||
      (given.date_order() == DataConfig::YEAR_FIRST && !date.has_short_year))
    return date;
  for (int order = 0; order < DataConfig::DateOrder_ARRAYSIZE; ++order) {
    if (order != given.date_order()) date.in_order[order].reset();
  }
  return date;
}

// Whether the cell is digits with perhaps a minus and a point, and means what it seems to.
bool CellReader::IsPlainNumber(const State& state, std::string_view cell) const {
  constexpr size_t kMostDigitsInFloat = 38;
  if (is_learning_ || state.column.trained.has_percent || !options_.config.missing().empty())
    return false;
  if (cell.starts_with('-')) cell.remove_prefix(1);
  size_t dot = std::string_view::npos;
  for (size_t at = 0; at < cell.size(); ++at) {
    if (cell[at] >= '0' && cell[at] <= '9') continue;
    if (cell[at] != '.' || at == 0 || dot != std::string_view::npos) return false;
    dot = at;
  }
  if (cell.empty() || cell.size() > kMostDigitsInFloat) return false;
  if (dot == std::string_view::npos) return true;
  return !options_.explicit_config.decimal_comma() &&
         (dot + 4 != cell.size() || state.found.is_dot_decimal);
}

bool CellReader::ReadCell(State& state, std::string& cell) {
  if (cell.empty()) return false;
  if (state.column.type == CellType::kNumber) return ReadNumber(state, cell);
  if (state.column.type == CellType::kDate) return ReadDate(state, cell);
  if (HasCompactDateLength(cell)) {
    // Steps that were numbers in training stay so, even if they look like 20240316.
    const SeriesStep* step = state.column.series.trained_step;
    if (step != nullptr && step->unit == SeriesStep::Unit::kNumber) return ReadNumber(state, cell);
    Survey(Extent::kTop);
    const ColumnSurvey& survey = state.found.survey;
    if (!AreStrays(survey.filled - survey.dates.count, survey.filled))
      return ReadNumber(state, cell);
    return ReadDate(state, cell);
  }
  return ReadDate(state, cell) || ReadNumber(state, cell);
}

bool CellReader::ReadNumber(State& state, std::string& cell) {
  if (IsPlainNumber(state, cell)) return true;
  const WrittenNumber number = NumberIn(cell);
  if (!number.is_number()) return false;
  bool has_decimal_point = number.with_point.has_value();
  if (number.is_ambiguous()) {
    has_decimal_point = number.has_dot ? RoleOfDot(state, cell) == MarkRole::kDecimal
                                       : RoleOfComma(state, cell) == MarkRole::kThousands;
  }
  const double shown = (has_decimal_point ? number.with_point : number.with_comma).value_or(0);
  const double value = InTrainedUnits(state, number, shown, cell);
  if (is_learning_) NoteNumber(number, has_decimal_point, value, state.learned);
  if (number.has_exponent && has_decimal_point && cell.ends_with(kExactEnding) &&
      ParseExactly<double>(cell)) {
    cell.resize(cell.size() - kExactEnding.size());
  } else if (ParseExactly<double>(cell) != value) {
    cell.clear();
    fmt::format_to(std::back_inserter(cell), "{}", value);
  }
  return true;
}

bool CellReader::ReadDate(State& state, std::string& cell) {
  const WrittenDate date = DateIn(cell, state.column.type);
  if (!date.is_date()) return false;
  if (date.separator == 0 && !date.is_compact) return true;
  const DataConfig::DateOrder order =
      date.separator == 0 ? DataConfig::YEAR_FIRST : OrderOf(state, date, cell);
  const std::optional<DateTime>& reading = date.in_order[order];
  if (!reading) return false;
  if (date.separator != 0) {
    state.learned.date_separator = date.separator;
    state.learned.date_order = order;
  }
  WriteDateTime(*reading, cell);
  return true;
}

void CellReader::ReadStray(State& state, std::string& cell) {
  if (!IsPlaceholder(cell)) {
    Survey(Extent::kAll);
    const auto& [filled, numbers, dates] = state.found.survey;
    const int64_t readable = std::max(numbers.count, dates.count);
    if (!AreStrays(std::max<int64_t>(1, filled - readable), filled)) {
      Fail("{}: expected a {}, got \"{:.60}\"{}", state.column.Describe(),
           state.column.type == CellType::kNumber ? "number" : "date", cell,
           AdviceOnStray(state, cell));
    }
  }
  if (state.found.strays++ == 0) state.found.first_stray = cell;
  cell.clear();
}

// What the column itself, or else the table, shows about the role of the point or the comma.
MarkRole CellReader::RoleByEvidence(const State& state, const std::string& cell, DecimalMark mark) {
  DecimalMark shown = state.found.survey.numbers.Mark();
  Require(shown != DecimalMark::kBoth,
          "{}: {:.60} is ambiguous, since the column has both decimal points and decimal commas; "
          "write all its numbers in one way",
          state.column.Describe(), JsonString(cell));
  // A host's columns need not come from one file.
  if (shown == DecimalMark::kUnknown && is_from_file_) shown = TableConsensus().mark;
  if (shown == DecimalMark::kUnknown || shown == DecimalMark::kBoth) return MarkRole::kUnseen;
  return shown == mark ? MarkRole::kDecimal : MarkRole::kThousands;
}

MarkRole CellReader::RoleOfDot(State& state, const std::string& cell) {
  if (state.found.is_dot_decimal) return MarkRole::kDecimal;
  const Notation& trained = state.column.trained;
  const NumberSurvey& numbers = state.found.survey.numbers;
  const bool is_in_doubt = may_be_european_ || trained.dot == MarkRole::kThousands;
  // Most tables are plain, and their top shows it.
  Survey(Extent::kTop);
  if (numbers.only_comma > 0 || (is_in_doubt && TableConsensus().mark != DecimalMark::kPoint))
    Survey(Extent::kAll);
  MarkRole role = RoleByEvidence(state, cell, DecimalMark::kPoint);
  if (role == MarkRole::kUnseen && may_be_european_ && numbers.IsPlainlyGrouped())
    role = MarkRole::kThousands;
  if (role == MarkRole::kUnseen && is_in_doubt) role = RoleBySize(numbers.ambiguous_range, trained);
  if (role == MarkRole::kUnseen && may_be_european_) role = trained.dot;
  if (role == MarkRole::kUnseen) {
    const bool has_signs_of_grouping =
        numbers.MayBeGrouped() || numbers.only_comma > numbers.only_point ||
        trained.comma == MarkRole::kDecimal || options_.config.decimal_comma();
    if (trained.dot == MarkRole::kThousands || (may_be_european_ && has_signs_of_grouping))
      FailOnMark(state, cell, /*is_dot=*/true);
    role = MarkRole::kDecimal;
  }
  // A stream's later rows may show more.
  state.found.is_dot_decimal = role == MarkRole::kDecimal && surveyed_ != Extent::kNothing;
  return role;
}

MarkRole CellReader::RoleOfComma(State& state, const std::string& cell) {
  constexpr int64_t kTooManyForChance = 20;
  Survey(Extent::kAll);
  const Notation& trained = state.column.trained;
  const NumberSurvey& numbers = state.found.survey.numbers;
  MarkRole role = RoleByEvidence(state, cell, DecimalMark::kComma);
  if (role == MarkRole::kUnseen && numbers.IsPlainlyGrouped()) role = MarkRole::kThousands;
  if (role == MarkRole::kUnseen) role = RoleBySize(numbers.ambiguous_range, trained);
  if (role == MarkRole::kUnseen) role = trained.comma;
  if (role != MarkRole::kUnseen) return role;
  if (options_.config.has_decimal_comma())
    return options_.config.decimal_comma() ? MarkRole::kDecimal : MarkRole::kThousands;
  if (numbers.only_comma > numbers.only_point) {
    if (may_be_european_) return MarkRole::kDecimal;
  } else if (numbers.only_point > numbers.only_comma ||
             (!may_be_european_ && !trained.has_fractions &&
              (numbers.MayBeGrouped() || numbers.ambiguous >= kTooManyForChance))) {
    return MarkRole::kThousands;
  }
  FailOnMark(state, cell, /*is_dot=*/false);
}

// A spreadsheet saves one cell as 12.5% or as 0.125, depending on its format.
double CellReader::InTrainedUnits(State& state, const WrittenNumber& number, double value,
                                  const std::string& cell) {
  constexpr double kLargestShare = 2;
  constexpr int64_t kEnoughToTell = 5;
  const Notation& trained = state.column.trained;
  if (number.currency != 0) {
    int32_t& currency = state.found.currency;
    if (currency == 0) currency = trained.currency != 0 ? trained.currency : number.currency;
    Require(number.currency == currency,
            "{}: {:.60} is in another currency than the column's other amounts, or than those of "
            "training; convert it",
            state.column.Describe(), JsonString(cell));
  }
  if (trained.largest == 0 || value == 0 || number.is_percent == trained.has_percent) return value;
  const NumberSurvey& numbers = state.found.survey.numbers;
  if (number.is_percent) {
    if (trained.largest > kLargestShare) return value;
    Survey(Extent::kAll);
    Require(
        numbers.largest > kLargestShare * kLargestShare,
        "{}: {:.60} could be {} or {}, since training had small numbers without a percent sign; "
        "write it without one",
        state.column.Describe(), JsonString(cell), value, value / 100);
    return value / 100;
  }
  if (trained.largest <= kLargestShare || std::abs(value) > 1) return value;
  Survey(Extent::kAll);
  Require(
      numbers.largest > 1 || (numbers.count < kEnoughToTell && std::abs(value) >= trained.smallest),
      "{}: {} could be {}% or {:g}%, since training had percent signs; write it with one",
      state.column.Describe(), value, value, 100 * value);
  return value;
}

DataConfig::DateOrder CellReader::OrderOf(State& state, const WrittenDate& date,
                                          const std::string& cell) {
  const DataConfig& given = options_.explicit_config;
  if (given.has_date_order() && date.in_order[given.date_order()]) return given.date_order();
  Survey(Extent::kAll);
  const DateSurvey& dates = state.found.survey.dates;
  const Notation& trained = state.column.trained;
  Require(dates.HasOneOrder(),
          "{}: some dates start with the day and others with the month, so {:.60} and the like are "
          "ambiguous; write them all as 2025-03-04",
          state.column.Describe(), JsonString(cell));
  const bool is_as_in_training =
      trained.date_separator == date.separator && dates.Allows(trained.date_order);
  if (is_as_in_training && trained.date_order == DataConfig::YEAR_FIRST) return trained.date_order;
  if (const std::optional<DataConfig::DateOrder> order = dates.Order()) return *order;
  const Consensus& table = TableConsensus();
  if (table.date_order && table.date_separator == date.separator && dates.Allows(*table.date_order))
    return *table.date_order;
  if (is_as_in_training) return trained.date_order;
  const DataConfig::DateOrder inherited = options_.config.date_order();
  if (inherited != DataConfig::YEAR_FIRST && dates.Allows(inherited)) return inherited;
  if (!dates.MayStartWithYear()) {
    if (date.separator == '.') return DataConfig::DAY_FIRST;
    // A lone date such as 01/01/2025 is the same day in both orders.
    const auto& [by_year, by_day, by_month] = dates.days;
    if (by_day.span() == 0 && by_month.span() == 0 && by_day.least == by_month.least)
      return DataConfig::DAY_FIRST;
  }
  Fail("{}: {:.60} can be read in more than one way, and no other date settles it; {}",
       state.column.Describe(), JsonString(cell),
       !is_from_file_ ? "write it as 2025-03-04"
                      : fmt::format("set {}`date_order: DAY_FIRST` or {}",
                                    dates.MayStartWithYear() ? "`date_order: YEAR_FIRST`, " : "",
                                    ReadingOption("date_order: MONTH_FIRST")));
}

void CellReader::FailOnMark(const State& state, const std::string& cell, bool is_dot) const {
  const std::string problem = fmt::format(
      "{}: the {} in {:.60} could separate thousands or decimals, and no other number settles it",
      state.column.Describe(), is_dot ? "dot" : "comma", JsonString(cell));
  Require(is_from_file_, "{}; write it without separators, or with a fourth decimal", problem);
  Fail("{}; set `decimal_comma: {}` for thousands, or for decimals {}", problem, is_dot,
       ReadingOption(is_dot ? "decimal_comma: false" : "decimal_comma: true"));
}

std::string CellReader::AdviceOnStray(const State& state, const std::string& cell) const {
  const std::string if_missing =
      is_from_file_ ? "; if it stands for no value, set " +
                          ReadingOption(fmt::format("missing: {:.60}", JsonString(cell)))
                    : "";
  if (state.column.type != CellType::kNumber) {
    return ScanDate(cell).is_date() ? ", which is none in the `date_order` that is set"
                                    : "; write it as 2025-03-04 or 2025-03-04 14:30" + if_missing;
  }
  const WrittenNumber number = ScanNumber(cell);
  if (!number.is_number()) {
    return ParseExactly<double>(cell)
               ? ", which is too large for a float"
               : "; for words, use `category`, or `label` for a target" + if_missing;
  }
  if (number.unit.empty()) return ", which is none with the `decimal_comma` that is set";
  if (!is_from_file_) return "; write it without a unit";
  return "; if all the column's numbers have that unit, set " +
         ReadingOption("units: " + JsonString(number.unit));
}

}  // namespace paddle_lite
