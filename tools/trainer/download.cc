#include "base/check.h"
#include "tools/trainer/command.h"
#include "tools/trainer/hub.h"

DEFINE_bool(verify, true,
            "Whether to check every cached file, and not only the small and the modified ones.");

namespace paddle_lite::trainer {
namespace {

Result RunDownload(const std::string& /*operand*/) {
  Require(FLAGS_model.starts_with("hf:"), "download expects --model=hf:ORG/NAME, got \"{}\"",
          FLAGS_model);
  const CacheCheck check = FLAGS_verify ? CacheCheck::kFull : CacheCheck::kQuick;
  const std::string folder = FetchAndCheckModel(FLAGS_model, check).string();
  return {{{"folder", folder}}, folder + '\n'};
}

}  // namespace

Command DownloadCommand() {
  return {.name = "download",
          .summary =
              "Downloads a published model, or checks and repairs its copy, and prints its folder.",
          .required_flags = {"model"},
          .optional_flags = {"verify"},
          .run = RunDownload};
}

}  // namespace paddle_lite::trainer
