#include <fmt/ranges.h>

#include <cmath>
#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>

#include "base/escape.h"
#include "paddle_lite/config/config_file.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/model/loading.h"
#include "paddle_lite/model/saved_work.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/settings.h"
#include "paddle_lite/training/training_run.h"

namespace paddle_lite {
namespace {

void LogLoadReport(const std::string& model, const RequestContext& context,
                   const LoadReport& report) {
  const auto log = [&](std::string_view what, const std::vector<std::string>& names) {
    if (!names.empty()) context.Log(fmt::format("{}: {}: {}", model, what, fmt::join(names, ", ")));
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

std::string DescribeStop(const TrainSummary& result, const RunSettings& settings,
                         const std::string& cause) {
  std::string saved =
      fmt::format("saved {}, and --resume continues from it", result.checkpoint.string());
  if (result.checkpoint.empty()) {
    saved = settings.has_save_dir()
                ? "nothing is saved, since the config has `checkpoint { keep: 0 }`"
                : "nothing is saved, since there is no save_dir";
  }
  return fmt::format("stopped by {} after step {}; {}",
                     cause.empty() ? "a signal to another rank" : cause, result.step, saved);
}

// Cross-validates, and gives the mean and the sample standard deviation of the loss and each
// metric.
CommandResult RunFolds(RunSettings settings, int count, const RequestContext& context) {
  settings.should_stop = nullptr;  // A fold has nothing to save, so a signal may end the program.
  std::vector<Evaluation> folds;
  std::vector<std::map<std::string, double>> scores;
  for (int index = 0; index < count; ++index) {
    const Evaluation& fold = folds.emplace_back(TrainOnFold(settings, {index, count}).evaluation);
    context.Log(fmt::format("fold {}/{}  {}", index + 1, count, ToTextWithSamples(fold)));
    scores.emplace_back(fold.metrics.begin(), fold.metrics.end())["loss"] = fold.loss;
  }
  CommandResult result{.text = fmt::format("{} folds", count)};
  const auto summarize = [&](const std::string& name) {
    double mean = 0;
    double squares = 0;
    // A fold whose training rows lack a class may have other metrics.
    for (auto& fold : scores) mean += fold.try_emplace(name, NAN).first->second / count;
    for (const auto& fold : scores) squares += std::pow(fold.at(name) - mean, 2);
    const double deviation = std::sqrt(squares / (count - 1));
    result.json["mean"][name] = mean;
    result.json["deviation"][name] = deviation;
    result.text += std::isnan(mean) ? fmt::format("  {} undefined", name)
                                    : fmt::format("  {} {:.4f} ± {:.4f}", name, mean, deviation);
  };
  summarize("loss");
  for (const auto& [name, value] : folds[0].metrics) summarize(name);
  for (const Evaluation& fold : folds) result.json["folds"].push_back(ToJson(fold));
  result.text += '\n';
  return result;
}

void ReportTrials(const TrainSummary& trained, Report& report) {
  if (const std::string& column = trained.later_rows_by; !column.empty())
    report.Add("later_rows_by", column,
               fmt::format("these are the latest rows by \"{}\"\n", EscapeControls(column)));
  OrderedJson unseen;
  std::string lines;
  for (auto [column, evaluation] : trained.unseen) {
    unseen[column] = ToJson(evaluation);
    evaluation.data = fmt::format("unseen \"{}\":", EscapeControls(column));
    lines += ToTextWithSamples(evaluation) + '\n';
  }
  report.Add("unseen", std::move(unseen), lines);
}

void CheckChoiceOfConfig(const schema::TrainRequest& request, bool has_model) {
  const schema::Drafting& drafting = request.drafting();
  if (request.source().config().empty()) {
    Require(!drafting.target().empty() || has_model,
            "train needs --config, the network's prototxt file; or for a table, --target");
    Require(drafting.target().empty() || !request.train_data().files().empty() ||
                !request.train_data().rows().empty(),
            "--target needs --train_data");
    if (!drafting.target().empty()) return;
  }
  Require(drafting.target().empty() && !drafting.has_task(),
          "--target and --task write a config, so they do not go with --config");
  Require(drafting.drop().empty() && drafting.trust().empty(),
          "--drop and --trust choose the columns for --target; with --config, edit its layers");
  for (const RequestOption& option : RequestOption::AllOf(*drafting.GetDescriptor())) {
    Require(option.name() == "group" || !option.IsGivenIn(drafting),
            "--{} is for --target; with --config, edit its layers and train_data", option.name());
  }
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
  WriteAtomically(path, draft);
}

// The comment at the top of a drafted config names its target, as in `regression of "price" from`.
std::shared_ptr<const ConfigFile> LoadConfigOfRun(const schema::TrainRequest& request,
                                                  const RequestContext& context,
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
  return ParseConfig(ReadConfigText(path), path, context.config_options());
}

// `draft` gets the config's text if that is new, and is to be saved as `path`.
std::shared_ptr<const ConfigFile> ConfigForTarget(const schema::TrainRequest& request,
                                                  const RequestContext& context,
                                                  const std::filesystem::path& path,
                                                  std::string& draft) {
  const bool saves = !request.save_dir().empty();
  // A run goes on with its own config, which another release may have written, or its user edited.
  std::error_code absent;
  if (saves && request.resume() && is_regular_file(path, absent))
    return LoadConfigOfRun(request, context, path);
  const std::string text =
      DraftConfig(request.drafting(), request.train_data(), path, context.run_options());
  Require(!saves || request.overwrite() || !HoldsOtherText(path, text),
          "{0}: this config was edited, or is not the one that --target would write. To use it, "
          "give --resume, or --config={0} in place of --target; to start anew, give another "
          "--save_dir, or --overwrite",
          path.string());
  if (saves) draft = text;
  return ParseConfig(text, path, context.config_options());
}

void LetTeacherAnswer(const RequestContext& context, RunSettings& settings) {
  Require(settings.train_samples.empty(), "a teacher needs train_data as files or rows");
  const std::string name = settings.request.teacher();
  const std::filesystem::path path = context.Fetch(name);
  std::error_code absent;
  Require(!equivalent(absolute(path).parent_path(), settings.request.save_dir(), absent),
          "{}: this run would replace its own teacher; give another --save_dir", name);
  const TrainingData data(settings);
  data.RequireTrain();
  const SharedModel teacher = context.LoadOtherModel(name, "teacher");
  context.Log(fmt::format("{} is answering the rows of {}", name, data.train().Name()));
  settings.teacher = std::make_shared<TeacherAnswers>(
      AtPlace("teacher", [&] { return AskTeacher(teacher, *settings.config, data.train()); }));
  settings.request.set_teacher(path.string());
}

CommandResult RunTrain(const schema::TrainRequest& request, RequestContext& context) {
  const Host& host = context.host();
  const bool starts_from_session = request.init_model() == "session:";
  CheckChoiceOfConfig(request, starts_from_session);
  const auto log_resume = [&](const TrainProgress& at, const std::filesystem::path& file) {
    context.Log(
        fmt::format("resuming from {}, after step {} of {}", file.string(), at.step, at.steps));
  };
  RunSettings settings{
      .config = nullptr,
      .run = context.run_options(),
      .request = request,
      .train_samples = host.train_samples,
      .test_samples = host.test_samples,
      .start_from = starts_from_session ? context.GetModel() : nullptr,
      .on_init_model = std::bind_front(LogLoadReport, request.init_model(), std::cref(context)),
      .on_resume = log_resume,
      .on_progress = host.on_progress,
      .on_pass = host.on_pass,
      .should_stop = [&] { return host.stop_cause && !host.stop_cause().empty(); },
      .ranks = Ranks(host.job),
      // Without a save_dir, no place would have the whole model.
      .divide_tables = !request.save_dir().empty()};
  settings.request.set_init_model(
      starts_from_session ? "" : context.Fetch(request.init_model()).string());
  const std::filesystem::path save_dir = request.save_dir();
  const std::filesystem::path drafted = save_dir / "config.prototxt";
  std::string draft;
  if (!request.drafting().target().empty()) {
    try {
      settings.config = ConfigForTarget(request, context, drafted, draft);
    } catch (const Error& error) {
      if (request.teacher().empty()) throw;
      Fail(
          "{}. --target needs labelled rows to write a config from; for others, write it with "
          "`init` on the labelled ones, and give it as --config",
          error.what());
    }
  } else if (!request.source().config().empty()) {
    settings.config = context.LoadConfig();
  } else {
    settings.config = WithOverrides(ConfigToTrainAgain(settings.start_from->graph.config()),
                                    request.source().set());
  }
  for (const Task* task : AllTasks()) task->PrepareRun(context, settings.request, settings.config);
  settings.config = WithGroup(*settings.config, settings.request.drafting().group());
  if (!request.teacher().empty()) LetTeacherAnswer(context, settings);

  const CommandResult folds =
      request.has_folds() ? RunFolds(settings, request.folds(), context) : CommandResult();
  const TrainedModel trained = TrainWithTrials(settings);
  if (!draft.empty() && settings.ranks.is_rank0()) SaveDraft(context, draft, drafted);
  if (trained.stopped)
    throw Error(DescribeStop(trained, settings, host.stop_cause ? host.stop_cause() : ""));
  if (settings.has_save_dir())
    context.Log(fmt::format("saved {}, from pass {}", (save_dir / "model.safetensors").string(),
                            trained.pass));

  Report report(trained.evaluation);
  report.Add("data", trained.evaluation.data);
  report.Add("pass", trained.pass);
  if (request.has_folds()) report.Add("cross_validation", folds.json);
  ReportTrials(trained, report);
  for (const Task* task : AllTasks()) task->ReportCalibration(trained.model->graph, report);
  ReportVerdict(trained, settings.teacher != nullptr, report);
  return {report.Json(), folds.text + report.Text(), trained.model};
}

REGISTER_COMMAND(train, RunTrain);

}  // namespace
}  // namespace paddle_lite
