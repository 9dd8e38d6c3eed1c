#include "paddle_lite/tables/table_profile.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/number_parser.h"
#include "paddle_lite/data/reservoir.h"
#include "paddle_lite/data/rows/name_index.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr int64_t kMaxColumns = 10'000;
constexpr int64_t kMaxSampledRows = 20'000;
constexpr int64_t kMaxSampledFields = 2'000'000;
constexpr size_t kMaxSampledBytes = 400;  // Of one field.

std::vector<std::string> ReadColumnNames(const DataFiles& files, const std::string& target) {
  Require(files.options.config.header(),
          "{}: the columns need names, so the table needs a header row", files.Name());
  const auto reader = OpenRows(files.paths[0], files.options, {{.name = target, .is_label = true}},
                               [](const std::string&) {});
  std::vector<std::string> first_row;
  Require(reader->Next(first_row), "{}: there are no rows", reader->name());
  std::vector<std::string> names = reader->ColumnNames();
  Require(!names.empty(), "{}: expected a table in CSV or JSON, got lines of text", reader->name());
  Require(std::ssize(names) <= kMaxColumns, "{}: a table may have at most {} columns, got {}",
          reader->name(), kMaxColumns, names.size());
  return names;
}

void ListColumns(const std::vector<std::string>& names, const std::string& target,
                 TableProfile& table) {
  const size_t target_at = NameIndex(names).At(target);
  std::map<std::string_view, int> uses;
  for (const std::string& name : names) ++uses[name];
  for (size_t i = 0; i < names.size(); ++i) {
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

// "1,234" could be either, but "1,5" and "1234,567" could not.
bool CouldHaveThousands(std::string_view number) {
  if (number.find_first_of("+-") == 0) number.remove_prefix(1);
  const size_t comma = number.find(',');
  return comma <= 3 && number.size() - comma == 4 && !number.starts_with('0');
}

bool IsWordForTotal(const std::string& field) {
  return field == "Total" || field == "TOTAL" || field == "total" || field == "Grand Total" ||
         field == "Sum";
}

void Observe(const std::string& value, ColumnProfile& column) {
  const auto is_number = [&](bool decimal_comma) {
    const std::optional<double> number = TryParseNumber(value, decimal_comma);
    return number && std::isfinite(static_cast<float>(*number));
  };
  const bool has_point_form = is_number(false);
  if (!has_point_form && IsMissingValue(value)) return;
  const bool has_comma_form = is_number(true);
  ++column.filled;
  column.numbers += has_point_form ? 1 : 0;
  column.comma_numbers += has_comma_form ? 1 : 0;
  if (has_point_form) return;
  column.has_decimal_comma =
      column.has_decimal_comma || (has_comma_form && !CouldHaveThousands(value));
  column.has_list = column.has_list || value.starts_with(kListMark);
  if (column.first_word.empty()) column.first_word = value;
  for (size_t order = 0; order < column.dates.size(); ++order)
    column.dates[order] += ParseDateTime(value, static_cast<DataConfig::DateOrder>(order)) ? 1 : 0;
}

}  // namespace

TableProfile ProfileTable(const DataFiles& files, const std::string& target) {
  Require(!files.paths.empty(), "expected a data file, got none");
  Require(!target.empty(), "expected the name of the target's column");
  files.RequireRereadable();
  TableProfile table;
  ListColumns(ReadColumnNames(files, target), target, table);
  std::vector<ColumnRef> columns;
  columns.reserve(table.columns.size());
  for (const ColumnProfile& column : table.columns) columns.push_back({column.name});
  columns[table.target].is_label = true;
  const PlainColumns all(columns);

  Reservoir<std::vector<std::string>> sample(
      std::min(kMaxSampledRows, kMaxSampledFields / std::ssize(columns)));
  for (RowFiles rows(files.paths, files.options, {&all}, nullptr); rows.Next();) {
    rows.ForEachEncoder([&](size_t /*encoder*/, const Fields& row) {
      if (IsMissingTarget(row.values[table.target], /*is_label=*/true)) {
        ++table.rows_without_target;
        return;
      }
      ++table.rows;
      table.total_row = std::ranges::any_of(row.values, IsWordForTotal) ? rows.place() : "";
      for (size_t i = 0; i < columns.size(); ++i) Observe(row.values[i], table.columns[i]);
      if (std::vector<std::string>* slot = sample.NextSlot()) {
        slot->clear();
        for (const std::string& value : row.values)
          slot->push_back(value.substr(0, kMaxSampledBytes));
      }
    });
  }
  for (std::vector<std::string>& row : sample.items()) {
    for (size_t i = 0; i < row.size(); ++i) table.columns[i].sample.push_back(std::move(row[i]));
  }
  return table;
}

}  // namespace paddle_lite
