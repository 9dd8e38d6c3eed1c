// Finds the columns of a table that make its rows time series.
#pragma once

#include <string>
#include <vector>

#include "paddle_lite/tasks/drafting/table_profile.h"

namespace paddle_lite {

// As DataConfig's time_column. Throws if no column, or more than one, could be it.
std::string FindTimeColumn(const DataFiles& files, const TableProfile& table);

// The fewest of the `candidates` that tell apart the rows of one time. There are none if the table
// is one series. The files' options name the time column.
std::vector<std::string> FindSeriesColumns(const DataFiles& files, const std::string& target,
                                           const std::vector<const ColumnProfile*>& candidates);

}  // namespace paddle_lite
