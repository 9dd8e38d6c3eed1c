#include <fmt/format.h>
#include <glog/logging.h>

#include "tools/trainer/command.h"
#include "tools/trainer/progress.h"

DEFINE_string(save_dir, "", "The folder that gets model.safetensors and metrics.jsonl.");
DEFINE_string(init_model, "", "A model, or bare weights, to start from.");

DEFINE_int32(num_passes, 0, "Replaces the config's num_passes.");

namespace paddle_lite::trainer {
namespace {

void LogLoadReport(const LoadReport& report) {
  const auto log = [](std::string_view what, const std::vector<std::string>& names) {
    LOG_IF(INFO, !names.empty()) << fmt::format("{}: {}: {}", FLAGS_init_model, what,
                                                fmt::join(names, ", "));
  };
  log("loaded", report.loaded);
  log("not in the file, so left at their first values", report.left);
  log("not in the network, so left out", report.unused);
}

Result RunTrain(const std::string& /*operand*/) {
  ProgressDisplay display;
  TrainOptions options{.train_data = FLAGS_train_data,
                       .test_data = FLAGS_test_data,
                       .batch_size = FLAGS_batch_size,
                       .init_model = FLAGS_init_model,
                       .save_dir = FLAGS_save_dir,
                       .on_init_model = LogLoadReport,
                       .on_progress = std::bind_front(&ProgressDisplay::ShowProgress, &display),
                       .on_pass = std::bind_front(&ProgressDisplay::ShowPass, &display)};
  if (WasGiven("num_passes")) options.num_passes = FLAGS_num_passes;
  const TrainResult result = Train(Config::Load(FLAGS_config), options, RunOptionsFromFlags());
  LOG(INFO) << fmt::format("saved {}, from pass {}",
                           (options.save_dir / "model.safetensors").string(), result.pass);

  Json json = ToJson(result.evaluation);
  json["data"] = result.evaluation.data;
  json["pass"] = result.pass;
  return {json,
          fmt::format("{}  samples {}\n", ToText(result.evaluation), result.evaluation.samples)};
}

}  // namespace

Command TrainCommand() {
  return {.name = "train",
          .summary = "Trains a network, and saves it.",
          .required_flags = {"config", "save_dir"},
          .optional_flags = {"init_model", "train_data", "test_data", "num_passes", "batch_size",
                             "data_options"},
          .run = RunTrain};
}

}  // namespace paddle_lite::trainer
