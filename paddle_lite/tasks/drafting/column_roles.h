// Finds the columns that bear on whether a table's score can be trusted.
#pragma once

#include <optional>
#include <vector>

#include "paddle_lite/tasks/drafting/column_choice.h"

namespace paddle_lite {

// Columns are given by their index in the table.
struct ColumnRoles {
  std::optional<size_t> time = {};     // What the table runs through.
  std::vector<size_t> groups = {};     // Of many small groups that a model would lean on.
  std::vector<size_t> amounts = {};    // Numbers that are worth reading as categories too.
  std::vector<size_t> giveaways = {};  // Each all but gives the target away.
  // Whether some other column tells something about the target, which the model would then ignore.
  bool has_rival = false;
};

// `kinds` says how each column is read, the target among them.
ColumnRoles FindColumnRoles(const TableProfile& table, const std::vector<ColumnKind>& kinds);

}  // namespace paddle_lite
