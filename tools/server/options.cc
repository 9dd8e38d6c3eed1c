#include "tools/server/options.h"

#include <utility>

namespace paddle_lite::server {

std::map<std::string, ServedCommand> ServedCommands(
    const std::map<std::string, std::string>& flags) {
  std::map<std::string, ServedCommand> commands;
  for (const std::string& name : Commands()) {
    ServedCommand command{DescribeCommand(name, /*with_help=*/false), Request(name)};
    if (!command.info.is_served) continue;
    for (const OptionInfo& option : command.info.options) {
      if (!option.is_server_flag || !flags.contains(option.name)) continue;
      command.defaults.SetFromFlag(option.name, flags.at(option.name));
      command.flags.push_back(option.name);
    }
    commands.emplace(name, std::move(command));
  }
  // The layer that embeds a search's queries also gives the embeddings.
  if (const auto layers = flags.find("layers"); layers != flags.end()) {
    ServedCommand& embed = commands.at("embed");
    embed.defaults.SetFromFlag("layer", layers->second.substr(0, layers->second.find(',')));
    embed.flags.push_back(layers->first);
  }
  return commands;
}

}  // namespace paddle_lite::server
