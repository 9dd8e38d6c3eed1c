#include "paddle_lite/commands/init.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/command.h"

namespace paddle_lite {
namespace {

CommandResult RunInit(const schema::InitRequest& request, RequestContext& context) {
  std::error_code absent;
  Require(request.overwrite() || !std::filesystem::exists(request.output(), absent),
          "{}: the file exists; give another --output, or --overwrite to replace it",
          request.output());
  const std::string config = DraftConfigFor(request.drafting(), request.train_data().files(),
                                            request.output(), context.run_options());
  if (request.output().empty()) return {{{"config", config}}, config};
  SaveConfig(config, request.output());
  context.Log("wrote " + request.output());
  return {{{"config", config}}, ""};
}

REGISTER_COMMAND(init, RunInit);

}  // namespace

std::string DraftConfigFor(const schema::Drafting& drafting, const std::string& data,
                           const std::filesystem::path& path, const RunOptions& run) {
  const auto task = static_cast<TableOptions::Task>(drafting.has_task() ? drafting.task() + 1 : 0);
  return DraftConfig({data, drafting.target(), task, "." / path.parent_path(), drafting.group(),
                      ToVector(drafting.drop()), ToVector(drafting.trust()), drafting.horizon(),
                      drafting.time(), ToVector(drafting.series()), ToVector(drafting.known())},
                     run);
}

}  // namespace paddle_lite
