#pragma once

#include <string>

#include "paddle_lite/training/save_dir/run_record.h"

namespace paddle_lite {

// An SVG image with a chart of the losses against the step, and one for each metric.
std::string LearningCurveSvg(const RunHistory& history);

}  // namespace paddle_lite
