#include "tools/trainer/command.h"

#include <algorithm>

#include "base/check.h"
#include "base/json.h"
#include "base/suggestion.h"
#include "tools/trainer/hub.h"
#include "tools/trainer/job.h"
#include "tools/trainer/terminal.h"

DEFINE_bool(json, false, "Print the result as one line of JSON.");
DEFINE_bool(verify, true,
            "Whether to check every cached file, and not only the small and the modified ones.");

namespace paddle_lite::trainer {
namespace {

Answer RunDownload(const GivenOptions& given) {
  const std::string model = given.contains("model") ? given.at("model") : "";
  Require(model.starts_with("hf:"), "download expects --model=hf:ORG/NAME, got \"{}\"", model);
  const std::string folder =
      FetchAndCheckModel(model, FLAGS_verify ? CacheCheck::kFull : CacheCheck::kQuick).string();
  return {DumpJson(OrderedJson{{"folder", folder}}), folder + '\n'};
}

Command DownloadCommand(bool with_help) {
  CommandInfo info{
      "download",
      "Downloads a published model, or checks and repairs its copy, and prints its folder.",
      {{.name = "model", .help = "The model, as hf:ORG/NAME.", .is_required = true}}};
  // Every command takes these, so a script may pass them to all.
  for (const OptionInfo& option : DescribeCommand("layers", with_help).options) {
    if (option.is_local) info.options.push_back(option);
  }
  return {info, RunDownload, {"verify"}};
}

}  // namespace

std::vector<std::string> CommandNames() {
  std::vector<std::string> names = Commands();
  names.insert(names.end(), {"download", "serve"});
  std::ranges::sort(names);
  return names;
}

Command FindCommand(const std::string& name, bool with_help) {
  if (std::ranges::count(CommandNames(), name) == 0)
    Fail("unknown command \"{}\"{}", name, Suggest(name, CommandNames()));
  if (name == "download") return DownloadCommand(with_help);
  if (name == "serve") return ServeCommand(with_help);

  const bool runs_on_ranks = name == "train" || name == "time";
  Command command{
      DescribeCommand(name, with_help), [=](const GivenOptions& given) {
        const Request request = RequestFrom(name, given);
        // The session, which would keep the model, ends with this command.
        Require(name != "train" || (given.contains("save_dir") && !given.at("save_dir").empty()),
                "train needs --save_dir, the folder that gets the model, checkpoints, metrics and "
                "curves");
        Host host = TerminalHost(/*streams_text=*/!FLAGS_json);
        if (runs_on_ranks)
          host.job = JoinJob(given.contains("threads") ? std::stoi(given.at("threads")) : 0);
        return Session(std::move(host)).Run(request);
      }};
  if (runs_on_ranks) command.own_flags = {"mpi", "rank_timeout"};
  if (name == "layers") command.operand = "type";
  return command;
}

Request RequestFrom(const std::string& command, const GivenOptions& given) {
  Request request(command);
  for (const OptionInfo& option : DescribeCommand(command, /*with_help=*/false).options) {
    if (given.contains(option.name)) request.SetFromFlag(option.name, given.at(option.name));
  }
  return request;
}

}  // namespace paddle_lite::trainer
