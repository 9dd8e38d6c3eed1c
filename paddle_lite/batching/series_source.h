#pragma once

#include <memory>

#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

// Whether the plan needs a `window` layer.
bool ReadsWindows(const Graph& graph, const Plan& plan);

// A source for several epochs over the windows of time series. Windows overlap, so it keeps the
// series, and encodes each window when it is drawn.
std::unique_ptr<BatchSource> OpenSeriesSource(const DataRequest& request);

}  // namespace paddle_lite
