#pragma once

#include <string>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/types/table_options.h"

namespace paddle_lite {

// DraftConfig for options that have a horizon.
std::string DraftForecastConfig(const TableOptions& options, const DataFiles& files);

}  // namespace paddle_lite
