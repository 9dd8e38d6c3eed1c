#pragma once

#include <memory>

#include "paddle_lite/tasks/answers/choose_decoders.h"

namespace paddle_lite {

// Gives the steps to come of each series. Its JSON is declared as ForecastRow, and in CSV each step
// has a row. Null unless the output is what the loss compares with the future of a series.
std::unique_ptr<OutputDecoder> MakeForecastOutputDecoder(const DecoderRequest& request);

}  // namespace paddle_lite
