#include "paddle_lite/tasks/drafting/table_profile.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/cells/cell_reader.h"
#include "paddle_lite/data/cells/missing_values.h"
#include "paddle_lite/data/name_key.h"
#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/data/rows/name_index.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr int64_t kMaxColumns = 10'000;
constexpr int64_t kMaxSampledRows = 20'000;
constexpr int64_t kMaxSampledFields = 2'000'000;
constexpr size_t kMaxSampledBytes = 400;  // Of one field.
constexpr size_t kMaxCountedWords = 20;

std::vector<std::string> ReadColumnNames(const DataFiles& files, const std::string& target) {
  Require(files.options.config.header(),
          "{}: the columns need names, so the table needs a header row", files.Name());
  const auto reader = files.Open(0, {{.name = target, .is_label = true, .may_be_absent = true}});
  std::vector<std::string> first_row;
  Require(reader->Next(first_row), "{}: there are no rows", reader->name());
  std::vector<std::string> names = reader->ColumnNames();
  Require(!names.empty(), "{}: expected a table in CSV or JSON, got lines of text", reader->name());
  Require(std::ssize(names) <= kMaxColumns, "{}: a table may have at most {} columns, got {}",
          reader->name(), kMaxColumns, names.size());
  return names;
}

void ListColumns(const std::vector<std::string>& names, const std::string& target,
                 const std::vector<std::string>& dropped, TableProfile& table) {
  NameIndex index(names);
  const size_t target_at = index.At(target);
  std::vector<bool> is_dropped(names.size());
  for (const std::string& name : dropped) is_dropped[index.At(name)] = true;
  Require(!is_dropped[target_at], "the target \"{}\" cannot be dropped", target);
  std::map<std::string_view, int> uses;
  for (const std::string& name : names) ++uses[name];
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_dropped[i]) continue;
    if (i == target_at) table.target = table.columns.size();
    if (names[i].empty()) {
      table.unnamed.push_back(
          fmt::format("column {} has no name, as a saved index has none", i + 1));
    } else if (uses[names[i]] > 1) {
      table.unnamed.push_back(
          fmt::format("column {} shares its name {} with another", i + 1, JsonString(names[i])));
    } else {
      table.columns.push_back({names[i]});
    }
  }
}

void CountAmongFew(const std::string& word, std::map<std::string, int64_t>& counts) {
  if (counts.size() <= kMaxCountedWords || counts.contains(word))
    ++counts[word.substr(0, kMaxSampledBytes)];
}

// Adds the cells of one column to its profile.
class ColumnObserver {
 public:
  ColumnObserver(ColumnProfile& column, const DataConfig& options)
      : column_(column), options_(options) {}

  void Add(const std::string& cell) {
    if (std::ranges::count(options_.missing(), cell) > 0) return;
    const WrittenNumber number = ScanNumber(cell);
    const auto is_its_unit = [&](const std::string& unit) { return FoldCase(unit) == number.unit; };
    const bool is_number =
        number.is_number() &&
        (number.unit.empty() || std::ranges::any_of(options_.units(), is_its_unit));
    if (!is_number && IsMissingValue(cell)) return;
    if (!is_number) CountAmongFew(cell, column_.words);
    if (!is_number && IsPlaceholder(cell)) {
      ++column_.placeholders;
      return;
    }
    ++column_.filled;
    if (is_number) AddNumber(cell, number);
    if (is_number && !HasCompactDateLength(cell)) return;
    const WrittenDate date = ScanDate(cell);
    if (date.is_date()) column_.dates.Add(date);
    if (is_number || date.is_date()) return;
    if (number.is_number()) CountAmongFew(number.unit, column_.units);
    column_.has_list = column_.has_list || cell.starts_with(kListMark);
    if (column_.first_word.empty()) column_.first_word = cell.substr(0, kMaxSampledBytes);
  }

 private:
  void AddNumber(const std::string& cell, const WrittenNumber& number) {
    column_.numbers.Add(number);
    if (cell.size() > 1 && cell[0] == '0' && cell.find_first_not_of("0123456789") == cell.npos)
      ++column_.leading_zeros;
    const double value = number.with_point.value_or(number.with_comma.value_or(0));
    column_.serial_dates += IsSerialDate(value) ? 1 : 0;
    has_risen_ = has_risen_ || value > last_;
    has_fallen_ = has_fallen_ || value < last_;
    column_.is_sorted = !has_risen_ || !has_fallen_;
    last_ = value;
  }

  ColumnProfile& column_;
  const DataConfig& options_;
  double last_ = NAN;
  bool has_risen_ = false;
  bool has_fallen_ = false;
};

CellType TypeOfCells(const ColumnProfile& column) {
  const auto are_all = [&](int64_t count) {
    return count > 0 && AreStrays(column.filled - count, column.filled) && !column.has_list;
  };
  const std::vector<std::string> name = WordsOfName(column.name);
  const bool is_named_date = EndsInWord(column.name, {"date", "day", "datetime", "timestamp"}) ||
                             (!name.empty() && name[0] == "date");
  if (are_all(column.dates.count) || (is_named_date && are_all(column.serial_dates)))
    return CellType::kDate;
  return are_all(column.numbers.count) ? CellType::kNumber : CellType::kText;
}

// One reading of a table.
class TableReading {
 public:
  TableReading(const DataFiles& files, TableProfile& table) : files_(files), table_(table) {
    const DataConfig& options = files.options.config;
    std::vector<ColumnObserver> observers;
    for (ColumnProfile& column : table.columns) {
      columns_.push_back(
          {.name = column.name, .is_label = &column == &target(), .may_be_absent = true});
      observers.emplace_back(column, options);
    }
    // The rows without a target are counted here, and not skipped by the reader.
    DataFiles reading = files;
    if (FoldCase(options.skip_rows_without()) == FoldCase(target().name))
      reading.options.config.clear_skip_rows_without();
    const PlainColumns all(columns_);
    Reservoir<std::vector<std::string>> sample(
        std::min(kMaxSampledRows, kMaxSampledFields / std::ssize(columns_)));
    RowFiles rows(reading, {&all});
    while (rows.Next()) {
      rows.ForEachEncoder([&](size_t /*encoder*/, const Fields& row) {
        const std::string& label = row.values[table.target];
        if (IsMissingTarget(label, /*is_label=*/true, options)) {
          ++table.rows_without_target;
          if (!label.empty() && IsMissingValue(label)) CountAmongFew(label, missing_labels_);
          return;
        }
        ++table.rows;
        for (size_t i = 0; i < observers.size(); ++i) observers[i].Add(row.values[i]);
        if (std::vector<std::string>* slot = sample.NextSlot()) {
          slot->clear();
          for (const std::string& value : row.values)
            slot->push_back(value.substr(0, kMaxSampledBytes));
        }
      });
    }
    may_be_european_ = rows.may_be_european();
    for (std::vector<std::string>& row : sample.items()) {
      for (size_t i = 0; i < row.size(); ++i) table.columns[i].sample.push_back(std::move(row[i]));
    }
    for (ColumnProfile& column : table.columns) column.type = TypeOfCells(column);
  }

  // The options under which another reading would make more of the table.
  DataConfig SuggestOptions() const {
    DataConfig options;
    // Every cell is compared with each word, so the lists stay short.
    constexpr int kEnoughWords = 50;
    for (const ColumnProfile& column : table_.columns) {
      if (options.missing_size() + options.units_size() >= kEnoughWords) break;
      if (files_.options.config.units().empty()) SuggestUnit(column, options);
      if (files_.options.config.missing().empty()) SuggestMissingWords(column, options);
    }
    if (files_.options.config.missing().empty()) SuggestStrayLabels(options);
    if (IsNaAClass()) options.set_na_is_missing(false);
    return options;
  }

  void PutSamplesInPlainForm() {
    std::vector<ColumnSurvey> surveys;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const ColumnProfile& column = table_.columns[i];
      // Nothing depends on how a constant is read.
      if (column.CountDistinct(2) == 2 && !(column.type == CellType::kNumber && column.has_codes()))
        columns_[i].type = column.type;
      const ColumnSurvey survey{column.filled, column.numbers, column.dates};
      surveys.push_back(columns_[i].type == CellType::kText ? ColumnSurvey() : survey);
      if (column.type == CellType::kDate)
        surveys.back().dates.count = std::max(survey.dates.count, column.serial_dates);
    }
    CellReader cells(columns_, &files_.options);
    cells.set_may_be_european(may_be_european_);
    cells.Adopt(surveys);
    std::vector<std::string> row(columns_.size());
    for (size_t at = 0; at < target().sample.size(); ++at) {
      const auto exchange_row = [&] {
        for (size_t i = 0; i < row.size(); ++i) std::swap(row[i], table_.columns[i].sample[at]);
      };
      exchange_row();
      AtPlace(files_.Name(), [&] { cells.Read(row, nullptr); });
      exchange_row();
    }
    for (ColumnProfile& column : table_.columns) UnifySpellings(column.sample);
  }

 private:
  static constexpr size_t kValuesOfAMeasurement = 12;

  const ColumnProfile& target() const { return table_.columns[table_.target]; }

  // Gives each value its first spelling, so that values are counted as training will count them.
  void UnifySpellings(std::vector<std::string>& sample) const {
    std::unordered_map<std::string, std::string_view> firsts;
    for (std::string& cell : sample) {
      const auto [first, is_new] =
          firsts.try_emplace(NameKey(cell, files_.options.config.keep_case()), cell);
      if (!is_new) cell = first->second;
    }
  }

  static bool IsVaried(const ColumnProfile& column) {
    return column.CountDistinct(kValuesOfAMeasurement) == kValuesOfAMeasurement;
  }

  static void SuggestUnit(const ColumnProfile& column, DataConfig& options) {
    for (const auto& [unit, count] : column.units) {
      if (AreStrays(column.filled - count, column.filled) && IsVaried(column) &&
          std::ranges::count(options.units(), unit) == 0)
        options.add_units(unit);
    }
  }

  // A word or two that many of a measurement's cells have, such as "unknown", and a target's
  // strays.
  void SuggestMissingWords(const ColumnProfile& column, DataConfig& options) const {
    constexpr size_t kMostWordsForNoValue = 3;
    const bool is_target = &column == &target();
    const bool are_missing =
        is_target ? column.type == CellType::kNumber &&
                        AreStrays(column.placeholders, column.filled + column.placeholders)
                  : column.type == CellType::kText && 2 * column.numbers.count >= column.filled &&
                        column.words.size() <= kMostWordsForNoValue && IsVaried(column);
    for (const auto& [word, count] : column.words) {
      // The list applies to the target too, and must not take away a class.
      if (are_missing && (is_target || !target().words.contains(word)) &&
          std::ranges::count(options.missing(), word) == 0)
        options.add_missing(word);
    }
  }

  // A few labels such as "-" or "#DIV/0!" are no classes, unless other classes are signs too, or
  // just one class would be left.
  void SuggestStrayLabels(DataConfig& options) const {
    const ColumnProfile& column = target();
    if (column.type != CellType::kText || column.placeholders == 0 ||
        !AreStrays(column.placeholders, column.filled + column.placeholders))
      return;
    std::set<std::string> strays;
    std::set<std::string> classes;
    for (const std::string& label : column.sample) {
      if (IsPlaceholder(label)) {
        if (strays.size() < kMaxCountedWords) strays.insert(label);
      } else if (std::ranges::all_of(label, [](unsigned char c) { return std::ispunct(c) != 0; })) {
        return;
      } else {
        classes.insert(NameKey(label, files_.options.config.keep_case()));
      }
    }
    if (classes.size() < 2) return;
    for (const std::string& stray : strays) options.add_missing(stray);
  }

  // Among codes such as EU and APAC, NA is one too. Elsewhere a few such labels are missing ones.
  bool IsNaAClass() const {
    constexpr int64_t kRowsForEachMissingLabel = 10;
    if (files_.options.config.has_na_is_missing() || target().type != CellType::kText) return false;
    const auto is_upper_case = [](const std::string& word) {
      return std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
    };
    const auto is_like_na = [](const std::string& word) {
      return word.size() == 2 && word != "NO" && word != "OK" && word != "ON" && word != "UP" &&
             std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; });
    };
    if (missing_labels_.size() == 1 && missing_labels_.contains("NA") &&
        std::ranges::all_of(target().sample, is_upper_case) &&
        std::ranges::any_of(target().sample, is_like_na))
      return true;
    for (const auto& [word, count] : missing_labels_) {
      Require(count * kRowsForEachMissingLabel <= table_.rows + count ||
                  std::ranges::count(files_.options.config.missing(), word) > 0,
              "{}: the target \"{}\" is {} in {} rows. If that is a class, set `na_is_missing: "
              "false`; to leave those rows out, set {}",
              files_.Name(), target().name, JsonString(word), count,
              ReadingOption("na_is_missing: true"));
    }
    return false;
  }

  const DataFiles& files_;
  TableProfile& table_;
  std::vector<ColumnRef> columns_;
  std::map<std::string, int64_t> missing_labels_;
  bool may_be_european_ = false;
};

}  // namespace

size_t ColumnProfile::CountDistinct(size_t enough) const {
  std::set<std::string_view> values;
  for (size_t i = 0; i < sample.size() && values.size() < enough; ++i) values.insert(sample[i]);
  return values.size();
}

size_t TableProfile::Find(const std::string& name) const {
  NameIndex index;
  for (const ColumnProfile& column : columns) index.Add(column.name);
  return index.At(name);
}

TableProfile ProfileTable(const DataFiles& files, const std::string& target,
                          const std::vector<std::string>& dropped) {
  Require(!files.empty(), "expected a data file, got none");
  Require(!target.empty(), "expected the name of the target's column");
  files.RequireRereadable();
  TableProfile unread;
  ListColumns(ReadColumnNames(files, target), target, dropped, unread);
  TableProfile table = unread;
  TableReading first(files, table);
  unread.needed_options = first.SuggestOptions();
  if (unread.needed_options.ByteSizeLong() == 0) {
    first.PutSamplesInPlainForm();
    return table;
  }
  DataFiles amended = files;
  amended.options.config.MergeFrom(unread.needed_options);
  TableReading(amended, unread).PutSamplesInPlainForm();
  return unread;
}

std::vector<std::string> WordsOfName(std::string_view name) {
  std::string spaced;
  for (size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (at > 0 && name[at - 1] >= 'a' && name[at - 1] <= 'z' && c >= 'A' && c <= 'Z') spaced += ' ';
    spaced += std::string_view("_.-:").find(c) == std::string_view::npos ? c : ' ';
  }
  return SplitList(FoldCase(spaced), ' ');
}

bool EndsInWord(std::string_view name, const std::set<std::string>& words) {
  const std::vector<std::string> parts = WordsOfName(name);
  return !parts.empty() && words.contains(parts.back());
}

}  // namespace paddle_lite
