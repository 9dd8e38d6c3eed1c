// Finds the columns that bear on whether a table's score can be trusted.

#include "paddle_lite/tasks/drafting/column_choice.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "math/philox.h"
#include "paddle_lite/data/cells/missing_values.h"
#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/data/name_key.h"

namespace paddle_lite {
namespace {

constexpr size_t kManyGroups = 20;
constexpr double kLeastLikeness = 0.15;

bool HasOrderedValues(ColumnKind kind) {
  return kind == ColumnKind::kNumber || kind == ColumnKind::kDate;
}

bool IsLargeGroup(const std::vector<int64_t>& group, const std::vector<int64_t>& rows) {
  return 10 * group.size() > rows.size();
}

// The rows of the groups that have more than one.
double CountRepeatedRows(const std::vector<std::vector<int64_t>>& groups) {
  double rows = 0;
  for (const auto& group : groups) rows += group.size() > 1 ? static_cast<double>(group.size()) : 0;
  return rows;
}

// What a table's sampled rows show about how each column relates to the target. Columns are given
// by their index in the table.
class TargetEvidence {
 public:
  // `kinds` says how each column is read, the target among them. Both must outlive this object.
  TargetEvidence(const TableProfile& table, const std::vector<ColumnKind>& kinds)
      : table_(table),
        kinds_(kinds),
        is_regression_(kinds[table.target] == ColumnKind::kNumber),
        targets_(table.columns[table.target].sample.size(), -1),
        is_copy_(targets_.size()) {
    OrderSamples(std::ssize(targets_), RandomKey(0, "rows"), all_rows_);
    const Groups groups = GroupRows(table.target, all_rows_);
    for (double rank = 0; const RowList& rows : groups.by_value) {
      const auto count = static_cast<double>(rows.size());
      for (const int64_t row : rows) targets_[row] = rank + count / 2;
      rank += count;
    }
    if (is_regression_) std::erase_if(all_rows_, [this](int64_t row) { return targets_[row] < 0; });

    // With one input, the rows of a value have nothing else to differ in.
    const bool has_one_input =
        std::ssize(kinds) - std::ranges::count(kinds, ColumnKind::kLeftOut) <= 2;
    std::set<uint64_t> seen;
    for (const int64_t row : all_rows_) {
      uint64_t hash = 0;
      for (size_t i = 0; i < kinds.size(); ++i) {
        if (kinds[i] != ColumnKind::kLeftOut)
          hash = RandomKey(hash, NameKey(table.columns[i].sample[row]));
      }
      is_copy_[row] = !seen.insert(hash).second && !has_one_input;
      if (!is_copy_[row]) distinct_rows_.push_back(row);
    }
  }

  // Whether the target varies with the column by more than chance: an analysis of variance, over
  // the column's categories or a few of its quantiles.
  bool TellsSomething(size_t column) const {
    constexpr size_t kQuantiles = 6;
    constexpr double kLeastExplained = 0.005;
    Groups groups = GroupRows(column, all_rows_);
    std::vector<RowList> bins(1);
    for (const RowList& rows : groups.by_value) {
      const size_t full = HasOrderedValues(kinds_[column]) ? all_rows_.size() / kQuantiles : 0;
      if (!bins.back().empty() && bins.back().size() + rows.size() > full) bins.emplace_back();
      bins.back().insert(bins.back().end(), rows.begin(), rows.end());
    }
    if (!groups.missing.empty()) bins.push_back(std::move(groups.missing));
    const auto count = static_cast<double>(all_rows_.size());
    double left = 0;
    for (const RowList& rows : bins)
      left += static_cast<double>(rows.size()) * Spread(rows) / count;
    // Laurent and Massart's bound on the tail of chi-squared, with room for trying every column.
    const auto freedom = static_cast<double>(bins.size() - 1);
    const double rarity = 4 + std::log(static_cast<double>(kinds_.size()));
    const double by_chance = (freedom + 2 * std::sqrt(freedom * rarity) + 2 * rarity) / count;
    return left < (1 - std::max(by_chance, kLeastExplained)) * Spread(all_rows_);
  }

  // Whether the column alone predicts the target almost without error, and not merely by naming a
  // group of rows. That often means that it was derived from the target. It compares how much
  // the targets of neighbouring rows differ, in the order of the column, with how much those of any
  // two rows do.
  bool GivesTargetAway(size_t column) const {
    constexpr double kLeastRows = 30;
    constexpr double kLeastChanges = 15;  // Of class, between neighbours in a random order.
    const double most_left = is_regression_ ? 0.02 : 0.05;
    const bool is_ordered = HasOrderedValues(kinds_[column]);
    if (Likeness(GroupRows(column, distinct_rows_).by_value, is_ordered) >= kLeastLikeness)
      return false;
    // Copies of a row would agree with their neighbours, but those of a common value are to be
    // expected.
    Groups groups = GroupRows(column, all_rows_);
    RowList rows = groups.missing;
    for (RowList& group : groups.by_value) {
      if (groups.by_value.size() >= kManyGroups && !IsLargeGroup(group, all_rows_))
        std::erase_if(group, [this](int64_t row) { return is_copy_[row]; });
      rows.insert(rows.end(), group.begin(), group.end());
    }

    // Words have no order, and of a text only its presence is judged.
    std::vector<RowList> runs = {std::move(groups.missing), {}};
    for (const RowList& group : groups.by_value) {
      if (kinds_[column] == ColumnKind::kCategory) runs.emplace_back();
      runs.back().insert(runs.back().end(), group.begin(), group.end());
    }
    double pairs = 0;
    double error = 0;
    for (const RowList& run : runs) {
      for (size_t i = 1; i < run.size(); ++i, ++pairs) error += Difference(run[i], run[i - 1]);
    }
    // Even a perfect number has to pass from each class to the next.
    const auto classes = static_cast<double>(std::set(targets_.begin(), targets_.end()).size());
    const double unavoidable = is_ordered && !is_regression_ ? classes - 1 : 0;
    const double at_random = pairs * Spread(rows) - unavoidable;
    return pairs >= std::max(kLeastRows, static_cast<double>(rows.size()) / 2) &&
           at_random >= kLeastChanges && error - unavoidable < most_left * at_random;
  }

  // Whether a number's exact value says more about the target than the values next to it do, as
  // a tariff's amount does. Bins would blur that.
  bool HasTellingAmounts(size_t column) const {
    constexpr double kLeastGain = 0.005;
    constexpr double kLeastRowsForEach = 8;
    if (kinds_[column] != ColumnKind::kNumber) return false;
    const auto size_of = [](const RowList& rows) { return std::ssize(rows); };
    std::vector<RowList> groups = GroupRows(column, distinct_rows_).by_value;
    if (groups.size() < kManyGroups) return false;
    // The commonest value, such as 0, has a bin of its own anyway.
    groups.erase(std::ranges::max_element(groups, {}, size_of));
    const double repeated = CountRepeatedRows(groups);
    const auto single = static_cast<double>(std::ranges::count(groups, 1, size_of));
    // Otherwise, few values each have a bin, and values with few rows would be learned by heart.
    const bool is_mostly_one_value =
        3 * (repeated + single) <= static_cast<double>(all_rows_.size());
    const bool has_many_common_values =
        std::ssize(groups) > BinnedConfig().bins() &&
        repeated >= kLeastRowsForEach * static_cast<double>(groups.size());
    if (repeated < single || !(is_mostly_one_value || has_many_common_values)) return false;
    const double likeness = Likeness(std::move(groups), /*are_ordered=*/true);
    return likeness >= kLeastLikeness &&
           likeness * repeated >= kLeastGain * static_cast<double>(distinct_rows_.size());
  }

  // Whether the column divides the rows into many small groups, whose rows have similar targets.
  bool HasAlikeGroups(size_t column) const {
    constexpr double kLeastCovered = 0.3;
    if (kinds_[column] == ColumnKind::kDate) return false;
    std::vector<RowList> groups = GroupRows(column, distinct_rows_).by_value;
    const auto is_large = [this](const RowList& rows) {
      return IsLargeGroup(rows, distinct_rows_);
    };
    // A sample of a long table seldom has two rows of a small group.
    const double sampled = static_cast<double>(targets_.size()) / static_cast<double>(table_.rows);
    return std::ranges::none_of(groups, is_large) &&
           CountRepeatedRows(groups) >=
               kLeastCovered * sampled * static_cast<double>(distinct_rows_.size()) &&
           Likeness(std::move(groups), HasOrderedValues(kinds_[column])) >= kLeastLikeness;
  }

 private:
  using RowList = std::vector<int64_t>;

  // The rows of each value, in the order of the values.
  struct Groups {
    RowList missing;
    std::vector<RowList> by_value;
  };

  Groups GroupRows(size_t column, const RowList& rows) const {
    Groups groups;
    std::map<std::pair<double, std::string>, RowList> by_key;
    for (const int64_t row : rows) {
      const std::string& cell = table_.columns[column].sample[row];
      // A class may be called "None".
      if (column != table_.target && IsMissingValue(cell)) {
        groups.missing.push_back(row);
      } else if (kinds_[column] == ColumnKind::kNumber) {
        const double number = ParseExactly<double>(cell).value_or(NAN);
        (std::isnan(number) ? groups.missing : by_key[{number, ""}]).push_back(row);
      } else {
        by_key[{0, NameKey(cell)}].push_back(row);  // Plain dates sort as text.
      }
    }
    for (auto& [key, list] : by_key) groups.by_value.push_back(std::move(list));
    return groups;
  }

  // From 0 for rows with the same target.
  double Difference(int64_t row, int64_t other) const {
    const double difference = targets_[row] - targets_[other];
    return is_regression_ ? difference * difference : (difference == 0 ? 0 : 1);
  }

  // The mean Difference of two of the rows, which may be the same one.
  double Spread(const RowList& rows) const {
    const auto count = static_cast<double>(rows.size());
    std::map<double, double> shares;
    for (const int64_t row : rows) shares[targets_[row]] += 1 / count;
    double mean = 0;
    double spread = 0;
    for (const auto& [target, share] : shares) mean += share * target;
    for (const auto& [target, share] : shares)
      spread += share * (is_regression_ ? 2 * (target - mean) * (target - mean) : 1 - share);
    return spread;
  }

  // How much of the target's spread vanishes between rows of one group, as against rows of
  // neighbouring groups. It is 0 unless there are many groups and chance cannot explain it.
  double Likeness(std::vector<RowList> groups, bool are_ordered) const {
    constexpr double kStandardErrors = 3;
    constexpr double kOverlap = 1.5;  // Each group is compared twice, which adds to the variance.
    std::erase_if(groups, [](const RowList& rows) { return rows.size() < 2; });
    if (groups.size() < kManyGroups) return 0;
    if (!are_ordered)
      std::ranges::sort(groups, {}, [](const RowList& rows) { return Draw64(0, rows[0], 0); });
    double sum = 0;
    double squares = 0;
    double count = 0;
    for (size_t i = 1; i < groups.size(); ++i) {
      const RowList& a = groups[i - 1];
      const RowList& b = groups[i];
      for (size_t at = 1; at < std::min(a.size(), b.size()); at += 2, ++count) {
        const double gain = (Difference(a[at], b[at]) + Difference(a[at - 1], b[at - 1]) -
                             Difference(a[at], a[at - 1]) - Difference(b[at], b[at - 1])) /
                            2;
        sum += gain;
        squares += gain * gain;
      }
    }
    if (sum <= kStandardErrors * std::sqrt(kOverlap * squares)) return 0;
    return sum / count / Spread(distinct_rows_);
  }

  const TableProfile& table_;
  const std::vector<ColumnKind>& kinds_;
  bool is_regression_;
  std::vector<double> targets_;  // Each row's rank or class.
  std::vector<bool> is_copy_;
  // Both are shuffled. Copies of a row would make every column look like a group.
  RowList all_rows_;
  RowList distinct_rows_;
};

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
