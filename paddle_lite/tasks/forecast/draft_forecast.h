#pragma once

#include <string>

#include "paddle_lite/tasks/drafting/draft_config.h"

namespace paddle_lite {

// A commented config that forecasts the target for the request's horizon.
std::string DraftForecastConfig(const DraftRequest& request);

}  // namespace paddle_lite
