#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "base/check.h"
#include "base/json.h"
#include "tools/server/server.h"
#include "tools/trainer/command.h"
#include "tools/trainer/terminal.h"

namespace {
constexpr paddle_lite::server::Limits kDefaultLimits;
}  // namespace

DEFINE_string(host, "127.0.0.1", "The address to listen on; 0.0.0.0 lets other machines in.");
DEFINE_int32(port, 8080, "The port to listen on; 0 picks a free one.");
DEFINE_string(allowed_hosts, "",
              "Comma-separated names that a request may have as its Host, besides localhost.");
DEFINE_string(
    api_key_file, "",
    "A file with the key that requests need. By default, the key is PADDLE_LITE_API_KEY.");
DEFINE_bool(allow_writes, false, "Let clients add, replace and remove the documents of --index.");
DEFINE_int32(max_body_mb, kDefaultLimits.body_bytes >> 20,
             "The limit on a request's body, in MiB.");
DEFINE_int64(max_tokens, kDefaultLimits.tokens,
             "The limit on the tokens that one request has the model read and write.");
DEFINE_int32(memory_mb, 0,
             "The memory for requests, answers and KV caches, in MiB. By default, half of what the "
             "machine or the container has left once the model is loaded.");
DEFINE_int32(max_queue, kDefaultLimits.queue, "The limit on waiting and running requests.");
DEFINE_int32(max_connections, kDefaultLimits.connections, "The limit on open connections.");
DEFINE_double(
    client_timeout, kDefaultLimits.client_seconds,
    "The seconds that a client may take to send a request, or to read more of an answer.");

namespace paddle_lite::trainer {
namespace {

bool WasGiven(const char* flag) { return !gflags::GetCommandLineFlagInfoOrDie(flag).is_default; }

std::vector<std::string> SplitAtCommas(const std::string& joined) {
  std::vector<std::string> parts;
  std::istringstream text(joined);
  for (std::string part; std::getline(text >> std::ws, part, ',');) parts.push_back(part);
  return parts;
}

// A flag would show the key to everyone who lists the machine's processes.
std::string ReadApiKey() {
  constexpr const char* kVariable = "PADDLE_LITE_API_KEY";
  const char* variable = std::getenv(kVariable);
  if (!WasGiven("api_key_file") && variable == nullptr) return "";
  std::stringstream text;
  if (WasGiven("api_key_file")) {
    const std::ifstream file(FLAGS_api_key_file);
    Require(file.is_open(), "--api_key_file: cannot open \"{}\"", FLAGS_api_key_file);
    text << file.rdbuf();
  } else {
    text << variable;
  }
  std::string key;
  std::string more;
  text >> key >> more;
  if (key.starts_with("\xEF\xBB\xBF")) key.erase(0, 3);  // An editor's byte order mark.
  const auto is_printable = [](char c) { return c > ' ' && c <= '~'; };
  Require(!key.empty() && more.empty() && std::ranges::all_of(key, is_printable),
          "{}: expected an API key, which is one word of ASCII characters",
          WasGiven("api_key_file") ? FLAGS_api_key_file : kVariable);
  return key;
}

template <typename Number>
Number InRange(const char* flag, Number value, Number least, Number most) {
  Require(value >= least && value <= most, "--{} should be {} to {}, got {}", flag, least, most,
          value);
  return value;
}

server::Limits LimitsFromFlags() {
  return {.body_bytes = int64_t{InRange("max_body_mb", FLAGS_max_body_mb, 1, 1024)} << 20,
          .tokens = InRange<int64_t>("max_tokens", FLAGS_max_tokens, 1, INT32_MAX),
          .queue = InRange("max_queue", FLAGS_max_queue, 1, 100'000),
          .connections = InRange("max_connections", FLAGS_max_connections, 1, 100'000),
          .client_seconds = InRange("client_timeout", FLAGS_client_timeout, 0.1, 86'400.0),
          .memory_bytes = WasGiven("memory_mb")
                              ? int64_t{InRange("memory_mb", FLAGS_memory_mb, 1, INT32_MAX)} << 20
                              : 0};
}

// Clients are not told where a model's file lies.
std::string NameOfModel(const std::string& model) {
  if (model.starts_with("hf:")) return model.substr(3);
  std::filesystem::path path = std::filesystem::absolute(model).lexically_normal();
  if (!path.has_filename() || path.filename() == "model.safetensors") path = path.parent_path();
  return path.extension() == ".safetensors" ? path.stem() : path.filename();
}

server::ModelOptions ModelOptionsFrom(GivenOptions given) {
  const Host terminal = TerminalHost(/*streams_text=*/false);
  server::ModelOptions options{.name = NameOfModel(given["model"].empty() ? "." : given["model"]),
                               .load = RequestFrom("load", given),
                               .host = {terminal.fetch_model, terminal.on_notice, terminal.on_log},
                               .draws_seed = !given.contains("seed"),
                               .commands = server::ServedCommands(given)};
  if (given.contains("threads")) options.threads = std::stoi(given["threads"]);
  if (given.contains("batch_size")) options.sequences = std::stoi(given["batch_size"]);
  return options;
}

Answer RunServe(const GivenOptions& given) {
  Require(!FLAGS_host.empty(), "--host is empty; to listen on every address, give 0.0.0.0");
  server::Serve({.host = FLAGS_host,
                 .port = InRange("port", FLAGS_port, 0, 65'535),
                 .allowed_hosts = SplitAtCommas(FLAGS_allowed_hosts),
                 .api_key = ReadApiKey(),
                 .allows_writes = FLAGS_allow_writes,
                 .limits = LimitsFromFlags(),
                 .model = ModelOptionsFrom(given),
                 .on_ready =
                     [](const std::string& url) {
                       std::cout << (FLAGS_json ? DumpJson(OrderedJson{{"url", url}}) + '\n'
                                                : "Serving at " + url + '\n')
                                 << std::flush;
                     },
                 .log = Log});
  return {R"({"stopped":true})", ""};
}

}  // namespace

Command ServeCommand(bool with_help) {
  CommandInfo info{"serve", "Serves a model over HTTP, with OpenAI's routes among others.",
                   DescribeCommand("load", with_help).options};
  for (const std::string& command : Commands()) {
    for (OptionInfo& option : DescribeCommand(command, with_help).options) {
      if (!option.is_server_flag) continue;
      if (option.name == "batch_size")
        option.default_value = std::to_string(server::ModelOptions().sequences);
      option.is_required = false;
      option.help = fmt::format("For /{}: {}", command, option.help);
      const auto known = std::ranges::find(info.options, option.name, &OptionInfo::name);
      if (known == info.options.end()) {
        info.options.push_back(option);
      } else {
        known->help += ' ' + option.help;
      }
    }
  }
  return {info,
          RunServe,
          {"host", "port", "allowed_hosts", "api_key_file", "allow_writes", "max_body_mb",
           "max_tokens", "memory_mb", "max_queue", "max_connections", "client_timeout"}};
}

}  // namespace paddle_lite::trainer
