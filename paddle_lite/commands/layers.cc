#include "base/text_table.h"
#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/model.pb.h"

namespace paddle_lite {
namespace {

CommandResult DescribeType(const std::string& type) {
  const LayerTypeInfo info = DescribeLayer(type);
  CommandResult result{{{"type", type},
                        {"help", info.help},
                        {"options", OrderedJson::array()},
                        {"example", info.example}},
                       fmt::format("{}: {}\n\n", type, info.help)};
  for (const OptionInfo& option : info.options) {
    result.json["options"].push_back({{"name", option.name},
                                      {"type", option.type},
                                      {"default", option.default_value},
                                      {"help", option.help}});
    result.text += fmt::format(
        "  {} ({}{})\n      {}\n", option.name, option.type,
        option.default_value.empty() ? "" : "; default " + option.default_value, option.help);
  }
  result.text += fmt::format("{}Example:\n{}\n", info.options.empty() ? "" : "\n", info.example);
  return result;
}

CommandResult RunLayers(const schema::LayersRequest& request, RequestContext& /*context*/) {
  if (!request.type().empty()) return DescribeType(request.type());
  OrderedJson json;
  std::vector<std::vector<std::string>> rows;
  for (const std::string& each : LayerRegistry::Get().Types()) {
    json["layers"].push_back(DescribeType(each).json);
    rows.push_back({each, json["layers"].back()["help"]});
  }
  return {json, FormatTable(rows) +
                    "\n`paddle_trainer layers TYPE` shows a type's options and an example.\n"};
}

REGISTER_COMMAND(layers, RunLayers);

}  // namespace

}  // namespace paddle_lite
