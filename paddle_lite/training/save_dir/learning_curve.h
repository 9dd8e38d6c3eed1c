#pragma once

#include <string>

#include "paddle_lite/training/save_dir/run_record.h"

namespace paddle_lite {

// A picture that any browser shows: a chart of the losses by step, and one for each metric.
std::string LearningCurveSvg(const RunHistory& history);

}  // namespace paddle_lite
