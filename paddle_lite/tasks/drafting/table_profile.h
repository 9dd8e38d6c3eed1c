// What reading a table shows about its columns.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/data/cells/column_survey.h"

namespace paddle_lite {

// The counts are over all rows, and `sample` has the same random rows in every column.
struct ColumnProfile {
  std::string name;
  CellType type = CellType::kText;  // kNumber or kDate if all its cells but strays are that.
  int64_t filled = 0;               // The cells that are neither missing nor placeholders.
  int64_t placeholders = 0;
  NumberSurvey numbers = {};
  DateSurvey dates = {};
  int64_t serial_dates = 0;   // The numbers that could be a spreadsheet's dates.
  int64_t leading_zeros = 0;  // The cells such as 04490.
  bool has_list = false;
  bool is_sorted = true;  // Whether its numbers only rise or only fall, from row to row.
  // The first few different cells that are no numbers, and units after numbers, with their counts.
  std::map<std::string, int64_t> words = {};
  std::map<std::string, int64_t> units = {};
  std::string first_word = {};  // The first cell that is neither a number nor a date.
  // Numbers and dates are in their plain form, and strays among them are empty. Each name has one
  // spelling.
  std::vector<std::string> sample = {};

  // The number of different values in the sample. It counts no further than `enough`.
  size_t CountDistinct(size_t enough = SIZE_MAX) const;
  // Whether it has whole numbers that are written as names are.
  bool has_codes() const {
    return leading_zeros > 0 && numbers.only_point + numbers.only_comma + numbers.ambiguous == 0 &&
           (leading_zeros > 2 || !AreStrays(leading_zeros, filled));
  }
};

struct TableProfile {
  int64_t rows = 0;  // Those that have a target.
  int64_t rows_without_target = 0;
  size_t target = 0;  // Its index in `columns`.
  std::vector<ColumnProfile> columns = {};
  // A sentence for each column that cannot be chosen by its name.
  std::vector<std::string> unnamed = {};
  // The options that the table needs beside those that were given.
  DataConfig needed_options = {};

  // The index of the column that a user has named. Throws if there is none.
  size_t Find(const std::string& name) const;
};

// Throws if a column's numbers or dates are ambiguous. The `dropped` columns are not looked at.
TableProfile ProfileTable(const DataFiles& files, const std::string& target,
                          const std::vector<std::string>& dropped = {});

// The words of a column's name, case folded: "user" and "id" for "user_id", "User ID" and "userId".
std::vector<std::string> WordsOfName(std::string_view name);
bool EndsInWord(std::string_view name, const std::set<std::string>& words);

}  // namespace paddle_lite
