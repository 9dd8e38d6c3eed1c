// Decides how a config should read each column of a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/tasks/drafting/table_profile.h"
#include "proto/requests/train.pb.h"

namespace paddle_lite {

enum class ColumnKind : uint8_t { kNumber, kDate, kCategory, kText, kLeftOut };

struct ColumnChoice {
  ColumnKind kind = ColumnKind::kLeftOut;
  std::string reason;
  bool is_doubtful = false;  // Whether the user should be told the reason at once.
  int64_t distinct = 0;      // In the sample.
};

ColumnChoice ChooseForInput(const ColumnProfile& column, int64_t rows);
// The kind is kCategory for classification and kNumber for regression. Throws if it can be neither.
ColumnChoice ChooseForTarget(const ColumnProfile& column, const schema::Drafting& options);

// The columns that bear on whether a table's score can be trusted. They are given by their index in
// the table.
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
