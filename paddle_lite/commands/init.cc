#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/drafting/draft_config.h"

namespace paddle_lite {
namespace {

CommandResult RunInit(const schema::InitRequest& request, RequestContext& context) {
  std::error_code absent;
  Require(request.overwrite() || !std::filesystem::exists(request.output(), absent),
          "{}: the file exists; give another --output, or --overwrite to replace it",
          request.output());
  const std::string config = DraftConfig(request.drafting(), request.train_data(), request.output(),
                                         context.run_options());
  if (request.output().empty()) return {{{"config", config}}, config};
  WriteAtomically(request.output(), config);
  context.Log("wrote " + request.output());
  return {{{"config", config}}, ""};
}

REGISTER_COMMAND(init, RunInit);

}  // namespace
}  // namespace paddle_lite
