#pragma once

#include <cstdint>
#include <vector>

#include "paddle_lite/tasks/drafting/column_choice.h"

namespace paddle_lite {

// What a table's sampled rows show about how each column relates to the target. Columns are given
// by their index in the table.
class TargetEvidence {
 public:
  // `kinds` says how each column is read, the target among them. Both must outlive this object.
  TargetEvidence(const TableProfile& table, const std::vector<ColumnKind>& kinds);

  // Whether the target varies with the column by more than chance.
  bool TellsSomething(size_t column) const;
  // Whether the column alone predicts the target almost without error, and not merely by naming a
  // group of rows. That often means that it was derived from the target.
  bool GivesTargetAway(size_t column) const;
  // Whether a number's exact value says more about the target than the values next to it do, as
  // a tariff's amount does. Bins would blur that.
  bool HasTellingAmounts(size_t column) const;
  // Whether the column divides the rows into many small groups, whose rows have similar targets.
  bool HasAlikeGroups(size_t column) const;

 private:
  using RowList = std::vector<int64_t>;

  // The rows of each value, in the order of the values.
  struct Groups {
    RowList missing;
    std::vector<RowList> by_value;
  };

  Groups GroupRows(size_t column, const RowList& rows) const;
  // From 0 for rows with the same target.
  double Difference(int64_t row, int64_t other) const;
  // The mean Difference of two of the rows, which may be the same one.
  double Spread(const RowList& rows) const;
  // How much of the target's spread vanishes between rows of one group, as against rows of
  // neighbouring groups. It is 0 unless there are many groups and chance cannot explain it.
  double Likeness(std::vector<RowList> groups, bool are_ordered) const;

  const TableProfile& table_;
  const std::vector<ColumnKind>& kinds_;
  bool is_regression_;
  std::vector<double> targets_;  // Each row's rank or class.
  std::vector<bool> is_copy_;
  // Both are shuffled. Copies of a row would make every column look like a group.
  RowList all_rows_;
  RowList distinct_rows_;
};

}  // namespace paddle_lite
