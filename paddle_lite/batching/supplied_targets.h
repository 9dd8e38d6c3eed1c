#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "paddle_lite/data/rows/column_ref.h"

namespace paddle_lite {

// Targets for the rows of some files that have none of their own. The files may lack their columns.
struct SuppliedTargets {
  // The first `target_count` are the target's. Any other is an input that has to go with it, as the
  // words do with their tags.
  std::vector<ColumnRef> columns;
  size_t target_count = 1;
  // The columns that the targets were made from. Reading them too finds the same header and rows.
  std::vector<ColumnRef> sources;
  // A field for each of those columns, by RowFiles::key.
  std::unordered_map<uint64_t, std::vector<std::string>> rows;
  // The NameKey of each class. An image's folder is its label only if it is one of these.
  std::set<std::string> class_keys;
};

}  // namespace paddle_lite
