#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <fstream>
#include <iomanip>
#include <mutex>
#include <sstream>

#include "base/check.h"
#include "tools/trainer/command.h"
#include "tools/trainer/cross_validation.h"
#include "tools/trainer/hub.h"
#include "tools/trainer/job.h"
#include "tools/trainer/progress.h"
#include "tools/trainer/stop_signal.h"
#include "tools/trainer/table_flags.h"

DEFINE_string(save_dir, "", "The folder that gets the model, checkpoints, metrics and curves.");
DEFINE_bool(resume, false, "Resume from the latest checkpoint in --save_dir, if there is one.");
DEFINE_string(init_model, "", "A model, or a weights-only file, to fine-tune.");
DEFINE_int32(num_passes, 0, "The number of epochs. Overrides the config's.");
DEFINE_int32(folds, 0, "First cross-validate on this many folds of the training data.");

namespace paddle_lite::trainer {
namespace {

void LogLoadReport(const LoadReport& report) {
  const auto log = [](std::string_view what, const std::vector<std::string>& names) {
    if (!names.empty())
      Log(fmt::format("{}: {}: {}", FLAGS_init_model, what, fmt::join(names, ", ")));
  };
  log("loaded", report.loaded);
  std::vector<std::string> grown;
  grown.reserve(report.grown.size());
  for (const auto& [name, rows_before, rows] : report.grown)
    grown.push_back(fmt::format("{} from {} to {} rows", name, rows_before, rows));
  log("grown for new words or labels", grown);
  log("not in the file, so left at their initial values", report.left);
  log("not in the network, so left out", report.unused);
}

void LogResume(const TrainProgress& progress, const std::filesystem::path& checkpoint) {
  Log(fmt::format("resuming from {}, after step {} of {}", checkpoint.string(), progress.step,
                  progress.steps));
}

// The handlers are installed on the first call, which comes once the data has been read. Until then
// there is nothing to save, so a signal may simply end the program.
bool WasSignalled() {
  static std::once_flag first_call;
  std::call_once(first_call, CatchStopSignals);
  return !StopSignal().empty();
}

std::string DescribeStop(const TrainResult& result) {
  return fmt::format(
      "stopped by {} after step {}; {}",
      StopSignal().empty() ? "a signal to another rank" : StopSignal(), result.step,
      result.checkpoint.empty()
          ? "nothing is saved, since the config has `checkpoint { keep: 0 }`"
          : fmt::format("saved {}, and --resume continues from it", result.checkpoint.string()));
}

void AddTrialsAndThreshold(const TrainResult& trained, Result& result) {
  if (!trained.later_rows_by.empty()) {
    result.json["later_rows_by"] = trained.later_rows_by;
    result.text +=
        fmt::format("these are the latest rows by \"{}\"\n", EscapeControls(trained.later_rows_by));
  }
  for (auto [column, evaluation] : trained.unseen) {
    result.json["unseen"][column] = ToJson(evaluation);
    evaluation.data = fmt::format("unseen \"{}\":", EscapeControls(column));
    result.text += fmt::format("{}  samples {}\n", ToText(evaluation), evaluation.samples);
  }
  if (trained.threshold) {
    result.json["threshold"] = *trained.threshold;
    result.text += fmt::format("decision threshold {:.4f}\n", *trained.threshold);
  }
}

void CheckFlags() {
  Require(!FLAGS_config.empty() || !FLAGS_target.empty(),
          "train needs --config, the network's prototxt file; or for a table, --target");
  Require(FLAGS_config.empty() || (FLAGS_target.empty() && FLAGS_task.empty()),
          "--target and --task write a config, so they do not go with --config");
  Require(FLAGS_config.empty() || (FLAGS_drop.empty() && FLAGS_trust.empty()),
          "--drop and --trust choose the columns for --target; with --config, edit its layers");
  for (const char* flag : {"horizon", "time", "series", "known"}) {
    Require(FLAGS_config.empty() || !WasGiven(flag),
            "--{} is for --target; with --config, edit its `window` layers and train_data", flag);
  }
  Require(FLAGS_target.empty() || !FLAGS_train_data.empty(), "--target needs --train_data");
}

// A run that is told to overwrite replaces what the earlier one made, but a config may be the
// user's own work.
void SaveDraft(const std::string& draft, const std::filesystem::path& path) {
  if (HoldsOtherText(path, draft)) {
    std::filesystem::path aside = path;
    for (int number = 1; exists(aside); ++number)
      aside.replace_filename(fmt::format("{}.{}.prototxt", path.stem().string(), number));
    copy_file(path, aside);
    Log(fmt::format("kept the earlier config as {}", aside.string()));
  }
  SaveConfig(draft, path);
}

// The comment at the top of a drafted config names its target, as in `regression of "price" from`.
Config LoadConfigOfRun(const std::filesystem::path& path) {
  const auto letters = [](std::string_view name) {
    std::string kept;
    for (const unsigned char c : name) {
      if (std::isalnum(c) != 0) kept += static_cast<char>(std::tolower(c));
    }
    return kept;
  };
  std::string summary;
  std::getline(std::ifstream(path), summary);
  if (const size_t at = summary.find(" of \"");
      summary.starts_with('#') && at != std::string::npos) {
    std::string target;
    std::istringstream(summary.substr(at + 4)) >> std::quoted(target);
    Require(letters(target) == letters(FLAGS_target),
            "{}: cannot resume: this run predicts \"{}\", but --target is \"{}\"; to start anew, "
            "give another --save_dir",
            path.string(), target, FLAGS_target);
  }
  Log(fmt::format("using the run's own {}, so the columns are not chosen again", path.string()));
  return Config::Load(path, ConfigOptionsFromFlags());
}

Result RunTrain(const std::string& /*operand*/) {
  CheckFlags();
  ProgressDisplay display;
  TrainOptions options{.train_data = FLAGS_train_data,
                       .test_data = FLAGS_test_data,
                       .batch_size = FLAGS_batch_size,
                       .init_model = FetchModel(FLAGS_init_model),
                       .save_dir = FLAGS_save_dir,
                       .resume = FLAGS_resume,
                       .overwrite = FLAGS_overwrite,
                       .on_init_model = LogLoadReport,
                       .on_resume = LogResume,
                       .on_progress = std::bind_front(&ProgressDisplay::ShowProgress, &display),
                       .on_pass = std::bind_front(&ProgressDisplay::ShowPass, &display),
                       .should_stop = WasSignalled,
                       .job = JoinJob(),
                       .divide_tables = true,
                       .group = FLAGS_group};
  if (WasGiven("num_passes")) options.num_passes = FLAGS_num_passes;
  const std::filesystem::path drafted = options.save_dir / "config.prototxt";
  // A run goes on with its own config, which another release may have written, or its user edited.
  std::error_code absent;
  const bool has_own_config =
      !FLAGS_target.empty() && FLAGS_resume && is_regular_file(drafted, absent);
  const std::string draft =
      FLAGS_target.empty() || has_own_config ? "" : DraftConfigFromFlags(drafted);
  Require(draft.empty() || FLAGS_overwrite || !HoldsOtherText(drafted, draft),
          "{0}: this config was edited, or is not the one that --target would write. To use it, "
          "give --resume, or --config={0} in place of --target; to start anew, give another "
          "--save_dir, or --overwrite",
          drafted.string());
  const Config config = has_own_config  ? LoadConfigOfRun(drafted)
                        : draft.empty() ? LoadConfigFromFlags()
                                        : Config::Parse(draft, drafted, ConfigOptionsFromFlags());
  const Result folds = WasGiven("folds") ? CrossValidate(config, options, FLAGS_folds) : Result();
  const TrainResult result = Train(config, options, RunOptionsFromFlags());
  if (!draft.empty() && (options.job == nullptr || options.job->rank() == 0))
    SaveDraft(draft, drafted);
  display.EraseBar();
  if (result.stopped) throw Error(DescribeStop(result));
  Log(fmt::format("saved {}, from pass {}", (options.save_dir / "model.safetensors").string(),
                  result.pass));

  Json json = ToJson(result.evaluation);
  json["data"] = result.evaluation.data;
  json["pass"] = result.pass;
  if (WasGiven("folds")) json["cross_validation"] = folds.json;
  Result shown{json, fmt::format("{}{}  samples {}\n", folds.text, ToText(result.evaluation),
                                 result.evaluation.samples)};
  AddTrialsAndThreshold(result, shown);
  return shown;
}

}  // namespace

Command TrainCommand() {
  return {
      .name = "train",
      .summary = "Trains a network, and saves it.",
      .required_flags = {"save_dir"},
      .optional_flags = {"config",     "target",      "task",         "folds",      "pretrained",
                         "resume",     "overwrite",   "init_model",   "train_data", "test_data",
                         "num_passes", "batch_size",  "data_options", "group",      "drop",
                         "trust",      "horizon",     "time",         "series",     "known",
                         "mpi",        "rank_timeout"},
      .run = RunTrain};
}

}  // namespace paddle_lite::trainer
