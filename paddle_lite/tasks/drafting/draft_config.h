// Writing a config for a table.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "paddle_lite/tasks/drafting/column_choice.h"
#include "paddle_lite/types/run_options.h"
#include "proto/requests/train.pb.h"

namespace paddle_lite {

struct DraftRequest {
  const schema::Drafting& options;
  DataFiles files;
  std::filesystem::path folder;  // Where the config will lie, and its relative data paths start.
};

// What a task adds to the usual config for tables.
struct TargetDraft {
  std::string summary;         // Such as "regression".
  std::string_view data_type;  // The block of the target's data layer.
  std::string_view output_name;
  std::string_view loss_type;
  double minority_share = 1;  // As in TableSize.
  std::string settings = {};  // The config's last lines.
};

// Looks at a table's columns, and returns a commented config that predicts the target from the
// others. It is to be saved as `path`. RunOptions::on_notice hears of columns that are left out.
// Throws if one looks like a leak of the target, and is neither dropped nor trusted.
std::string DraftConfig(const schema::Drafting& options, const schema::Data& train_data,
                        const std::filesystem::path& path, const RunOptions& run);

}  // namespace paddle_lite
