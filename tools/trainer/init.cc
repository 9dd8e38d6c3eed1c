#include "base/check.h"
#include "base/suggestion.h"
#include "tools/trainer/table_flags.h"

DEFINE_string(group, "", "A column, such as a patient's id, whose groups are held out whole.");
DEFINE_string(drop, "", "With --target: comma-separated columns to leave out.");
DEFINE_string(trust, "",
              "With --target: comma-separated columns that are fair, though they all but give the "
              "target away.");
DEFINE_string(target, "", "The column to predict.");
DEFINE_string(task, "",
              "With --target: classification or regression. By default, its values decide.");

DEFINE_int32(horizon, 0, "With --target: forecast it for this many steps.");
DEFINE_string(time, "", "With --horizon: the column of dates or steps. By default, it is found.");
DEFINE_string(series, "",
              "With --horizon: comma-separated columns that name a row's series. By default, they "
              "are found.");
DEFINE_string(known, "", "With --horizon: comma-separated columns whose future is known.");

namespace paddle_lite::trainer {
namespace {

TableOptions::Task TaskFromFlag() {
  if (FLAGS_task.empty()) return TableOptions::Task::kAuto;
  if (FLAGS_task == "classification") return TableOptions::Task::kClassification;
  Require(FLAGS_task == "regression", "there is no --task \"{}\"{}", FLAGS_task,
          Suggest(FLAGS_task, {"classification", "regression"}));
  return TableOptions::Task::kRegression;
}

Result RunInit(const std::string& /*operand*/) {
  std::error_code absent;
  Require(FLAGS_overwrite || !std::filesystem::exists(FLAGS_output, absent),
          "{}: the file exists; give another --output, or --overwrite to replace it", FLAGS_output);
  const std::string config = DraftConfigFromFlags(FLAGS_output);
  if (FLAGS_output.empty()) return {{{"config", config}}, config};
  SaveConfig(config, FLAGS_output);
  Log("wrote " + FLAGS_output);
  return {{{"config", config}}, ""};
}

}  // namespace

std::string DraftConfigFromFlags(const std::filesystem::path& path) {
  TableOptions options{FLAGS_train_data,          FLAGS_target, TaskFromFlag(),
                       "." / path.parent_path(),  FLAGS_group,  SplitAtCommas(FLAGS_drop),
                       SplitAtCommas(FLAGS_trust)};
  Require(!WasGiven("horizon") || FLAGS_horizon > 0, "--horizon should be above 0, got {}",
          FLAGS_horizon);
  options.horizon = FLAGS_horizon;
  options.time = FLAGS_time;
  options.series = SplitAtCommas(FLAGS_series);
  options.known = SplitAtCommas(FLAGS_known);
  return DraftConfig(options, RunOptionsFromFlags());
}

Command InitCommand() {
  return {.name = "init",
          .summary = "Looks at a table, and writes a config that predicts one of its columns.",
          .required_flags = {"train_data", "target"},
          .optional_flags = {"output", "task", "group", "drop", "trust", "horizon", "time",
                             "series", "known", "overwrite", "data_options"},
          .run = RunInit};
}

}  // namespace paddle_lite::trainer
