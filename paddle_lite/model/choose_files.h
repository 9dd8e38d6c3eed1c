#pragma once

#include <string>

#include "paddle_lite/batching/data_files.h"
#include "paddle_lite/types/run_options.h"

namespace paddle_lite {

namespace schema {
class Data;
}  // namespace schema

// The files in a comma-separated list, with the options that they are read with. Without any, the
// config's own are taken for training and testing, and their paths start at the config's folder.
DataFiles ChooseFiles(const ConfigFile& config, DataUse use, const std::string& paths,
                      const RunOptions& run);
// The same for a request's option, which may hold the rows themselves. Errors in those name the
// option and the row, as in "input 3: ".
DataFiles ChooseFiles(const ConfigFile& config, DataUse use, const schema::Data& data,
                      const std::string& option, const RunOptions& run);

}  // namespace paddle_lite
