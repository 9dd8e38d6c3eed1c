#include <fmt/ranges.h>
#include <fstream>
#include <iomanip>
#include <sstream>
#include "base/escape.h"
#include "paddle_lite/commands/init.h"
#include "paddle_lite/model/saved_work.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/evaluation.h"
#include "paddle_lite/training/cross_validation.h"

namespace paddle_lite {
namespace {

void LogLoadReport(const schema::TrainRequest& request, RequestContext& context,
                   const LoadReport& report) {
  const auto log = [&](std::string_view what, const std::vector<std::string>& names) {
    if (!names.empty())
      context.Log(fmt::format("{}: {}: {}", request.init_model(), what, fmt::join(names, ", ")));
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

void LogResume(const RequestContext& context, const TrainProgress& progress,
               const std::filesystem::path& checkpoint) {
  context.Log(fmt::format("resuming from {}, after step {} of {}", checkpoint.string(),
                          progress.step, progress.steps));
}

std::string DescribeStop(const TrainResult& result, const std::string& cause) {
  return fmt::format(
      "stopped by {} after step {}; {}", cause.empty() ? "a signal to another rank" : cause,
      result.step,
      result.checkpoint.empty()
          ? "nothing is saved, since the config has `checkpoint { keep: 0 }`"
          : fmt::format("saved {}, and --resume continues from it", result.checkpoint.string()));
}

void AddTrialsAndThreshold(const TrainResult& trained, CommandResult& result) {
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

void CheckDrafting(const schema::TrainRequest& request) {
  Require(!request.source().config().empty() || !request.drafting().target().empty(),
          "train needs --config, the network's prototxt file; or for a table, --target");
  Require(request.source().config().empty() ||
              (request.drafting().target().empty() && !request.drafting().has_task()),
          "--target and --task write a config, so they do not go with --config");
  Require(request.source().config().empty() ||
              (request.drafting().drop().empty() && request.drafting().trust().empty()),
          "--drop and --trust choose the columns for --target; with --config, edit its layers");
  for (const char* flag : {"horizon", "time", "series", "known"}) {
    Require(request.source().config().empty() ||
                !RequestOption::Find(*request.GetDescriptor(), flag)->IsGivenIn(request),
            "--{} is for --target; with --config, edit its `window` layers and train_data", flag);
  }
  Require(request.drafting().target().empty() || !request.train_data().files().empty(),
          "--target needs --train_data");
}

// A run that is told to overwrite replaces what the earlier one made, but a config may be the
// user's own work.
void SaveDraft(const RequestContext& context, const std::string& draft,
               const std::filesystem::path& path) {
  if (HoldsOtherText(path, draft)) {
    std::filesystem::path aside = path;
    for (int number = 1; exists(aside); ++number)
      aside.replace_filename(fmt::format("{}.{}.prototxt", path.stem().string(), number));
    copy_file(path, aside);
    context.Log(fmt::format("kept the earlier config as {}", aside.string()));
  }
  SaveConfig(draft, path);
}

// The comment at the top of a drafted config names its target, as in `regression of "price" from`.
Config LoadConfigOfRun(const schema::TrainRequest& request, RequestContext& context,
                       const std::filesystem::path& path) {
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
    Require(letters(target) == letters(request.drafting().target()),
            "{}: cannot resume: this run predicts \"{}\", but --target is \"{}\"; to start anew, "
            "give another --save_dir",
            path.string(), target, request.drafting().target());
  }
  context.Log(
      fmt::format("using the run's own {}, so the columns are not chosen again", path.string()));
  return Config::Load(path, context.config_options());
}

CommandResult RunTrain(const schema::TrainRequest& request, RequestContext& context) {
  CheckDrafting(request);
  const Host& host = context.host();
  TrainOptions options{
      .train_data = request.train_data().files(),
      .test_data = request.test_data().files(),
      .batch_size = request.batch_size(),
      .init_model = context.Fetch(request.init_model()),
      .save_dir = request.save_dir(),
      .resume = request.resume(),
      .overwrite = request.overwrite(),
      .on_init_model = [&](const LoadReport& report) { LogLoadReport(request, context, report); },
      .on_resume = std::bind_front(LogResume, std::cref(context)),
      .on_progress = host.on_progress,
      .on_pass = host.on_pass,
      .should_stop = [&] { return host.stop_cause && !host.stop_cause().empty(); },
      .job = host.job,
      .divide_tables = true,
      .group = request.drafting().group()};
  if (request.has_num_passes()) options.num_passes = request.num_passes();
  const std::filesystem::path drafted = options.save_dir / "config.prototxt";
  // A run goes on with its own config, which another release may have written, or its user edited.
  std::error_code absent;
  const bool has_own_config =
      !request.drafting().target().empty() && request.resume() && is_regular_file(drafted, absent);
  const std::string draft = request.drafting().target().empty() || has_own_config
                                ? ""
                                : DraftConfigFor(request.drafting(), request.train_data().files(),
                                                 drafted, context.run_options());
  Require(draft.empty() || request.overwrite() || !HoldsOtherText(drafted, draft),
          "{0}: this config was edited, or is not the one that --target would write. To use it, "
          "give --resume, or --config={0} in place of --target; to start anew, give another "
          "--save_dir, or --overwrite",
          drafted.string());
  const Config config = has_own_config ? LoadConfigOfRun(request, context, drafted)
                        : draft.empty()
                            ? Config::Load(request.source().config(), context.config_options())
                            : Config::Parse(draft, drafted, context.config_options());
  const CommandResult folds = request.has_folds()
                                  ? CrossValidate(config, options, request.folds(), context)
                                  : CommandResult();
  const TrainResult result = Train(config, options, context.run_options());
  if (!draft.empty() && (options.job == nullptr || options.job->rank() == 0))
    SaveDraft(context, draft, drafted);
  if (result.stopped) throw Error(DescribeStop(result, host.stop_cause ? host.stop_cause() : ""));
  context.Log(fmt::format("saved {}, from pass {}",
                          (options.save_dir / "model.safetensors").string(), result.pass));

  OrderedJson json = ToJson(result.evaluation);
  json["data"] = result.evaluation.data;
  json["pass"] = result.pass;
  if (request.has_folds()) json["cross_validation"] = folds.json;
  CommandResult shown{json, fmt::format("{}{}  samples {}\n", folds.text, ToText(result.evaluation),
                                        result.evaluation.samples)};
  AddTrialsAndThreshold(result, shown);
  shown.model = result.model.shared_state();
  return shown;
}

REGISTER_COMMAND(train, RunTrain);

}  // namespace

}  // namespace paddle_lite
