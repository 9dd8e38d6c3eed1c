// A closer look at how a model does on test data.
#pragma once

#include <string>

#include "paddle_lite/api/model.h"
#include "paddle_lite/types/report.h"

namespace paddle_lite {

// Like Model::Test. It reads the data once, so that may be a pipe.
TestReport MakeTestReport(const Model& model, const std::string& data, int batch_size = 0,
                          const std::string& exclude = "");

}  // namespace paddle_lite
