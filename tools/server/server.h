#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/limits.h"

namespace paddle_lite::server {

struct ServedCommand {
  CommandInfo info;
  Request defaults;                     // What the server's flags give each of its requests.
  std::vector<std::string> flags = {};  // The names of those that were given.
};

// The commands that a server offers, by name. `flags` has the text of each flag that was given.
std::map<std::string, ServedCommand> ServedCommands(
    const std::map<std::string, std::string>& flags);

struct ModelOptions {
  std::string name;  // What clients are told that the model is called.
  Request load = Request("load");
  Host host = {};
  bool draws_seed = false;  // Whether each load replaces that request's seed by a random one.
  int threads = 0;
  int sequences = 16;  // The most texts that are generated at once.
  std::map<std::string, ServedCommand> commands = {};
};

struct ServerOptions {
  std::string host = "127.0.0.1";
  int port = 8080;
  std::vector<std::string> allowed_hosts;
  std::string api_key;  // Empty if none is needed.
  bool allows_writes = false;
  Limits limits;
  ModelOptions model;
  std::function<void(const std::string& url)> on_ready;
  std::function<void(std::string_view line)> log;  // It is called on several threads.
};

// Serves the model over HTTP until SIGTERM or SIGINT, and then until the running requests have
// been answered. SIGHUP loads the model again.
//
//   Connection -> Router -> a route's handler | Engine -> RowBatcher or TextBatcher -> Reply
//         on the calling thread               |          on the engine's thread
void Serve(const ServerOptions& options);

}  // namespace paddle_lite::server
