#include <fmt/format.h>

#include "tools/trainer/command.h"

namespace paddle_lite::trainer {
namespace {

Result DescribeType(const std::string& type) {
  const LayerTypeInfo info = DescribeLayerType(type);
  Result result{
      {{"type", type}, {"help", info.help}, {"options", Json::array()}, {"example", info.example}},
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

Result RunLayers(const std::string& type) {
  if (!type.empty()) return DescribeType(type);
  Json json;
  std::vector<std::vector<std::string>> rows;
  for (const std::string& each : LayerTypes()) {
    json["layers"].push_back(DescribeType(each).json);
    rows.push_back({each, json["layers"].back()["help"]});
  }
  return {json, FormatTable(rows) +
                    "\n`paddle_trainer layers TYPE` shows a type's options and an example.\n"};
}

}  // namespace

Command LayersCommand() {
  return {.name = "layers",
          .summary = "Lists the layer types, or shows one with its options and an example.",
          .operand = "TYPE",
          .run = RunLayers};
}

}  // namespace paddle_lite::trainer
