#include "base/check.h"
#include "base/json.h"
#include "tools/trainer/command.h"
#include "tools/trainer/hub.h"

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

}  // namespace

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

}  // namespace paddle_lite::trainer
