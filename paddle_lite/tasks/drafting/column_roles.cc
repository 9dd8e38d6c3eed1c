#include "paddle_lite/tasks/drafting/column_roles.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/data/name_key.h"
#include "paddle_lite/tasks/drafting/target_evidence.h"

namespace paddle_lite {
namespace {

bool NameHasAnyOf(const ColumnProfile& column, const std::set<std::string>& words) {
  return std::ranges::any_of(WordsOfName(column.name),
                             [&](const std::string& word) { return words.contains(word); });
}

// A date says when a row happened, unless it is a person's or a product's. A number does only if
// it is named so, and the rows are in its order.
bool MayBeTimeOfRows(const ColumnProfile& column, int64_t rows) {
  constexpr int64_t kLeastRows = 50;
  constexpr size_t kLeastTimes = 6;
  const bool is_time =
      column.type == CellType::kDate ||
      (column.type == CellType::kNumber &&
       (NameHasAnyOf(column, {"timestamp"}) ||
        (column.is_sorted &&
         NameHasAnyOf(column, {"date", "day", "month", "period", "time", "week", "year"}))));
  return is_time && rows >= kLeastRows && column.filled >= rows * 9 / 10 &&
         !NameHasAnyOf(column, {"birth", "birthdate", "birthday", "born", "dob", "expiration",
                                "expires", "expiry"}) &&
         column.CountDistinct(kLeastTimes) == kLeastTimes;
}

// Whether the sampled dates nearly always rise, or nearly always fall.
bool FollowsOrderOfRows(const ColumnProfile& column) {
  double balance = 0;
  double changes = 0;
  for (size_t i = 1; i < column.sample.size(); ++i) {
    if (column.sample[i] == column.sample[i - 1]) continue;
    balance += column.sample[i] > column.sample[i - 1] ? 1 : -1;
    ++changes;
  }
  return std::abs(balance) > 0.8 * changes;
}

std::optional<size_t> ChooseTimeOfRows(const TableProfile& table,
                                       const std::vector<size_t>& columns) {
  const auto rank = [&](size_t i) {
    const ColumnProfile& column = table.columns[i];
    return std::pair(column.type != CellType::kDate, !FollowsOrderOfRows(column));
  };
  std::optional<size_t> time;
  for (const size_t i : columns) {
    if (MayBeTimeOfRows(table.columns[i], table.rows) && (!time || rank(i) < rank(*time))) time = i;
  }
  return time;
}

bool HasFractions(const ColumnProfile& column) {
  return std::ranges::any_of(column.sample, [](const std::string& cell) {
    const double number = ParseExactly<double>(cell).value_or(0);
    return std::abs(number - std::trunc(number)) > 0;
  });
}

bool IsMostlyRepeated(const ColumnProfile& column) {
  return 2 * column.CountDistinct() <= column.sample.size();
}

// Whatever is constant within a group, such as a patient's age, looks like a group too. So ids come
// first, then other words, and whole numbers count only if there are neither.
std::vector<size_t> ChooseGroups(const TableProfile& table, const std::vector<ColumnKind>& kinds,
                                 const TargetEvidence& evidence, std::vector<size_t> columns) {
  constexpr size_t kMostGroups = 2;  // Each costs one more training.
  const auto is_number = [&](size_t i) { return kinds[i] == ColumnKind::kNumber; };
  std::erase_if(columns, [&](size_t i) {
    // Equal measurements, such as the lots of one street, cover only a part of the rows.
    if (is_number(i) && (HasFractions(table.columns[i]) || !IsMostlyRepeated(table.columns[i])))
      return true;
    return !evidence.HasAlikeGroups(i);
  });
  if (!std::ranges::all_of(columns, is_number)) std::erase_if(columns, is_number);
  std::ranges::stable_partition(
      columns, [&](size_t i) { return NameHasAnyOf(table.columns[i], {"id", "key"}); });
  if (columns.size() > kMostGroups) columns.erase(columns.begin() + kMostGroups, columns.end());
  return columns;
}

}  // namespace

ColumnRoles FindColumnRoles(const TableProfile& table, const std::vector<ColumnKind>& kinds) {
  std::vector<size_t> columns;
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (i != table.target) columns.push_back(i);
  }
  const TargetEvidence evidence(table, kinds);
  ColumnRoles roles{ChooseTimeOfRows(table, columns)};
  std::vector<size_t> others;
  for (const size_t i : columns) {
    if (kinds[i] == ColumnKind::kLeftOut) continue;
    // A steady trend is no leak, and the trial on the latest rows shows what it is worth.
    const bool is_trend = i == roles.time && kinds[table.target] == ColumnKind::kNumber;
    (!is_trend && evidence.GivesTargetAway(i) ? roles.giveaways : others).push_back(i);
    if (i != roles.time && evidence.HasTellingAmounts(i)) roles.amounts.push_back(i);
  }
  roles.has_rival = !roles.giveaways.empty() && std::ranges::any_of(others, [&](size_t i) {
    return evidence.TellsSomething(i);
  });
  std::erase(columns, roles.time);
  roles.groups = ChooseGroups(table, kinds, evidence, columns);
  return roles;
}

}  // namespace paddle_lite
