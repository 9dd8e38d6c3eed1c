// What one reading of a table shows about its columns.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// The counts are over all rows, and `sample` has the same random rows in every column.
struct ColumnProfile {
  std::string name;
  int64_t filled = 0;  // The values that are not missing.
  int64_t numbers = 0;
  int64_t comma_numbers = 0;  // Those that are numbers if a comma is the decimal mark.
  // Whether one is a number only with a decimal comma, and cannot have thousands separators.
  bool has_decimal_comma = false;
  bool has_list = false;
  std::array<int64_t, DataConfig::DateOrder_ARRAYSIZE> dates = {};  // With each order.
  std::string first_word = {};  // The first value that is no number.
  std::vector<std::string> sample = {};
};

struct TableProfile {
  int64_t rows = 0;  // Those that have a target.
  int64_t rows_without_target = 0;
  size_t target = 0;  // Its index in `columns`.
  std::vector<ColumnProfile> columns = {};
  // A sentence for each column that cannot be chosen by its name.
  std::vector<std::string> unnamed = {};
  std::string total_row = {};  // The place of the last row, if one of its fields is "Total".
};

TableProfile ProfileTable(const DataFiles& files, const std::string& target);

}  // namespace paddle_lite
