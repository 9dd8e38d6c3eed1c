// Decides how a config should read each column of a table.
#pragma once

#include <string>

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

}  // namespace paddle_lite
