#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/limits.h"

namespace paddle_lite::server {

struct ModelOptions {
  std::string name;  // What clients are told that the model is called.
  std::function<Model()> load;
  int threads = 0;
  int sequences = 16;    // The most texts that are generated at once.
  int labels = 3;        // How many of the top labels a classifier gives.
  IndexOptions vectors;  // Which layers embed, and what /nearest searches.
  std::string index;     // A file that /nearest searches instead.
  int ef = 0;
  std::optional<uint64_t> seed = {};  // For sampling. Without it, each load draws its own.
};

struct ServerOptions {
  std::string host = "127.0.0.1";
  int port = 8080;
  std::vector<std::string> allowed_hosts;
  std::string api_key;  // Empty if none is needed.
  Limits limits;
  ModelOptions model;
  std::function<void(const std::string& url)> on_ready;
  std::function<void(std::string_view line)> log;  // It is called on several threads.
};

}  // namespace paddle_lite::server
