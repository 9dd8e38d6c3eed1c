#include "paddle_lite/model/choose_files.h"

#include "paddle_lite/model/backends.h"
#include "proto/requests/common.pb.h"

namespace paddle_lite {

DataFiles ChooseFiles(const ConfigFile& config, DataUse use, const std::string& paths,
                      const RunOptions& run) {
  const DataConfig& own =
      use == DataUse::kTrain ? config.proto().train_data() : config.proto().test_data();
  const bool takes_own = paths.empty() && use != DataUse::kOther;
  if (use == DataUse::kOther && paths == "-") use = DataUse::kStandardInput;
  return {takes_own ? SplitPaths(own.path(), config.origin().parent_path()) : SplitPaths(paths),
          ReadingOptions(config, use, run.data_options), NoticeOf(run), ThreadCount(run)};
}

DataFiles ChooseFiles(const ConfigFile& config, DataUse use, const schema::Data& data,
                      const std::string& option, const RunOptions& run) {
  if (data.rows().empty()) return ChooseFiles(config, use, data.files(), run);
  const auto rows =
      std::make_shared<MemoryRows>(MemoryRows{option, {data.rows().begin(), data.rows().end()}});
  return {{}, ReadingOptions(config, use, run.data_options), NoticeOf(run), ThreadCount(run), rows};
}

}  // namespace paddle_lite
