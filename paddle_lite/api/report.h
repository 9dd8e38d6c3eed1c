// A closer look at how a model does on test data.
#pragma once

#include <filesystem>
#include <string>

#include "paddle_lite/api/model.h"
#include "paddle_lite/types/report.h"

namespace paddle_lite {

// Like Model::Test. It reads the data once, so that may be a pipe.
TestReport MakeTestReport(const Model& model, const std::string& data, int batch_size = 0,
                          const std::string& exclude = "");

// Writes one HTML file, which needs no other and has no scripts.
void WriteHtmlReport(const TestReport& report, const std::string& title,
                     const std::filesystem::path& path);

}  // namespace paddle_lite
