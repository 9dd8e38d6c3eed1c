#include "paddle_lite/tasks/forecast/forecast_task.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "math/philox.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/data/name_key.h"

namespace paddle_lite {
namespace {

bool IsNamedLikeTime(const std::string& name) {
  return EndsInWord(
      name, {"date", "datetime", "day", "ds", "epoch", "hour", "hr", "index", "minute", "month",
             "period", "quarter", "second", "step", "t", "timestamp", "time", "week", "year"});
}

// A column with far fewer dates than another is such as the week's start, or a shop's opening.
std::vector<std::string> FindFinestDates(const TableProfile& table) {
  std::map<std::string, size_t> counts;
  size_t most = 0;
  for (const ColumnProfile& column : table.columns) {
    if (column.type == CellType::kDate && &column != &table.columns[table.target])
      most = std::max(most, counts[column.name] = column.CountDistinct());
  }
  std::vector<std::string> finest;
  std::vector<std::string> plainly_named;
  for (const auto& [name, count] : counts) {
    if (count < 2 || 2 * count <= most) continue;
    finest.push_back(name);
    if (WordsOfName(name).size() == 1 && IsNamedLikeTime(name)) plainly_named.push_back(name);
  }
  return plainly_named.size() == 1 ? plainly_named : finest;
}

// The first cell of the first column if that has no name, as pandas saves an index. Otherwise "".
std::string FirstCellOfIndex(const DataFiles& files, const TableProfile& table) {
  const ColumnRef target{.name = table.columns[table.target].name, .may_be_absent = true};
  std::vector<std::string> row;
  const auto reader = files.Open(0, {target});
  if (!reader->Next(row) || !reader->ColumnNames().at(0).empty()) return "";
  return files.Open(0, {target, {.position = 1}})->Next(row) ? row[1] : "";
}

// All the rows of some random times. A row has hashes: of its time, its target and each candidate.
class RowsOfSampledTimes {
 public:
  RowsOfSampledTimes(const DataFiles& files, const std::string& target,
                     const std::vector<const ColumnProfile*>& candidates) {
    constexpr size_t kMaxHashes = 300'000;
    std::vector<ColumnRef> columns = {SeriesKeyColumns(files.options.config)[0],
                                      {.name = target, .may_be_absent = true}};
    for (const ColumnProfile* column : candidates)
      columns.push_back({.name = column->name, .may_be_absent = true});
    width_ = columns.size();
    const PlainColumns all(columns);
    std::map<uint64_t, std::vector<uint64_t>> by_time;
    uint64_t largest = UINT64_MAX;
    size_t hashes = 0;
    for (RowFiles rows(files, {&all}); rows.Next();) {
      rows.ForEachEncoder([&](size_t /*encoder*/, const Fields& row) {
        const uint64_t time = RandomKey(0, row.values[0]);
        if (time > largest) return;
        std::vector<uint64_t>& kept = by_time[time];
        for (const std::string& cell : row.values) kept.push_back(RandomKey(0, NameKey(cell)));
        for (hashes += width_; hashes > kMaxHashes && by_time.size() > 3;) {
          hashes -= by_time.rbegin()->second.size();
          largest = by_time.rbegin()->first - 1;
          by_time.erase(largest + 1);
        }
      });
    }
    for (const auto& [time, kept] : by_time)
      hashes_.insert(hashes_.end(), kept.begin(), kept.end());
  }

  // How many different rows there are, judged by these columns alone.
  size_t CountDistinct(const std::vector<size_t>& columns) const {
    std::vector<uint64_t> keys;
    for (size_t start = 0; start < hashes_.size(); start += width_) {
      uint64_t key = 0;
      for (const size_t column : columns) key = Draw64(key ^ hashes_[start + column], 0, 0);
      keys.push_back(key);
    }
    std::ranges::sort(keys);
    return keys.size() - std::ranges::unique(keys).size();
  }

 private:
  size_t width_;
  std::vector<uint64_t> hashes_;
};

}  // namespace

std::string FindTimeColumn(const DataFiles& files, const TableProfile& table) {
  std::vector<std::string> found = FindFinestDates(table);
  const std::string index = found.empty() ? FirstCellOfIndex(files, table) : "";
  if (ScanDate(index).is_date()) return "";
  if (found.empty()) {
    for (const ColumnProfile& column : table.columns) {
      if (column.type == CellType::kNumber && &column != &table.columns[table.target] &&
          IsNamedLikeTime(column.name) && column.CountDistinct() > 1)
        found.push_back(column.name);
    }
  }
  if (found.empty() && !index.empty()) return "";
  Require(!found.empty(),
          "{}: no column has dates, or steps under a name such as \"time\"; name the one that "
          "orders the rows with --time",
          files.Name());
  Require(found.size() == 1,
          "{}: \"{}\" could each be the time; choose one with --time or, if they are its parts, "
          "join them into one column such as 2025-03-04 14:30",
          files.Name(), fmt::join(found, "\" and \""));
  return found[0];
}

std::vector<std::string> FindSeriesColumns(const DataFiles& files, const std::string& target,
                                           const std::vector<const ColumnProfile*>& candidates) {
  constexpr size_t kFirstCandidate = 2;
  constexpr size_t kMaxSeriesColumns = 4;
  const RowsOfSampledTimes rows(files, target, candidates);
  // The rows that have other targets than another row with the same time and the same names.
  const auto count_clashes = [&](std::vector<size_t> names) {
    names.push_back(0);
    const size_t places = rows.CountDistinct(names);
    names.push_back(1);
    return rows.CountDistinct(names) - places;
  };
  const size_t times = rows.CountDistinct({0});
  const size_t all_clashes = count_clashes({});
  std::vector<size_t> chosen;
  std::vector<std::string> names;
  // A few clashes are faults of the file, which reading it then names.
  if (50 * all_clashes <= times) return names;
  for (size_t clashes = all_clashes; clashes > 0 && chosen.size() < kMaxSeriesColumns;) {
    // Of equally good columns, one of words names its series best.
    std::tuple<size_t, size_t, bool, size_t> best = {clashes, 0, false, 0};
    for (size_t i = 0; i < candidates.size(); ++i) {
      std::vector<size_t> tried = chosen;
      tried.push_back(kFirstCandidate + i);
      const size_t series = rows.CountDistinct(tried);
      const size_t left = count_clashes(tried);
      tried.push_back(0);
      // A series has rows at many of the times, and the values of a measurement or an id do not.
      const bool is_number = candidates[i]->type == CellType::kNumber;
      const size_t least_rows = std::max<size_t>(2, times / (is_number ? 3 : 30));
      if (rows.CountDistinct(tried) >= series * least_rows)
        best = std::min(best, {left, series, is_number, i});
    }
    const auto [left, series, is_number, index] = best;
    if (10 * left > 9 * clashes || (!chosen.empty() && 50 * clashes <= all_clashes && left > 0))
      break;
    const std::string& name = candidates[index]->name;
    Require(!IsNamedLikeTime(name),
            "{}: rows of one time differ by \"{}\". If it is a part of the time, join the two into "
            "one column such as 2025-03-04 14:30; if it names series, give --series",
            files.Name(), name);
    chosen.push_back(kFirstCandidate + index);
    names.push_back(name);
    clashes = left;
  }
  return names;
}

}  // namespace paddle_lite
