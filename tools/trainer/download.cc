#include "math/check.h"
#include "tools/trainer/command.h"
#include "tools/trainer/hub.h"

namespace paddle_lite::trainer {
namespace {

Result RunDownload(const std::string& /*operand*/) {
  Require(FLAGS_model.starts_with("hf:"), "download expects --model=hf:ORG/NAME, got \"{}\"",
          FLAGS_model);
  const std::string folder = FetchModel(FLAGS_model).string();
  return {{{"folder", folder}}, folder + '\n'};
}

}  // namespace

Command DownloadCommand() {
  return {.name = "download",
          .summary = "Downloads a published model without running it, and prints its folder.",
          .required_flags = {"model"},
          .run = RunDownload};
}

}  // namespace paddle_lite::trainer
