#include "tools/server/server.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>
#include <new>
#include <set>
#include <sstream>
#include <utility>

#include "base/check.h"
#include "tools/server/connection.h"
#include "tools/server/router.h"

namespace paddle_lite::server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

tcp::acceptor Listen(asio::io_context& io, const ServerOptions& options) {
  try {
    const auto addresses = tcp::resolver(io).resolve(options.host, std::to_string(options.port));
    return {io, addresses.begin()->endpoint()};
  } catch (const boost::system::system_error& error) {
    Fail("cannot listen on --host={} --port={}: {}", options.host, options.port,
         error.code().message());
  }
}

class Server {
 public:
  // The port is taken first, so that one in use is reported before a model is downloaded.
  explicit Server(const ServerOptions& options)
      : options_(options),
        acceptor_(Listen(io_, options)),
        router_(options, memory_, acceptor_.local_endpoint().address().is_loopback()) {}

  void Run() {
    const tcp::endpoint endpoint = acceptor_.local_endpoint();
    if (!endpoint.address().is_loopback() && options_.api_key.empty())
      options_.log("note: there is no API key, so whoever can reach this port can use the model");
    // Until now these two ended the process, as they should while it only loads.
    signals_.add(SIGINT);
    signals_.add(SIGTERM);
    AwaitSignal();
    AwaitClient();
    options_.on_ready((std::ostringstream() << "http://" << endpoint).str());
    while (!io_.stopped()) {
      try {
        io_.run();
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
        // What failed was no part of a request, or its connection would have caught it.
      }
    }
  }

 private:
  void AwaitClient() {
    acceptor_.async_accept([this](auto error, tcp::socket socket) {
      if (!acceptor_.is_open()) return;
      if (!error) {
        AwaitClient();
        return Admit(std::move(socket));
      }
      // The process is probably out of file descriptors, and retrying at once would spin.
      pause_.expires_after(std::chrono::milliseconds(100));
      pause_.async_wait([this](auto /*error*/) { AwaitClient(); });
    });
  }

  void Admit(tcp::socket socket) {
    const int limit = options_.limits.connections;
    const bool has_room = std::ssize(connections_) < limit;
    if (!has_room && std::ssize(turned_away_) >= limit) return;  // Even refusals have a limit.
    const auto connection = std::make_shared<Connection>(
        io_, std::move(socket), router_, options_.limits, memory_, [this](const auto& closed) {
          connections_.erase(closed);
          turned_away_.erase(closed);
          UpdateConnections();
        });
    (has_room ? connections_ : turned_away_).insert(connection);
    UpdateConnections();
    if (has_room) return connection->Start();
    connection->TurnAway(
        {kTooManyRequests,
         fmt::format("the server has its limit of {} connections; see --max_connections", limit)});
  }

  void UpdateConnections() {
    router_.metrics().connections = std::ssize(connections_);
    if (!acceptor_.is_open() && connections_.empty()) io_.stop();
  }

  void AwaitSignal() {
    signals_.async_wait([this](auto /*error*/, int signal) {
      AwaitSignal();
      signal == SIGHUP ? Reload() : Stop();
    });
  }

  void Stop() {
    const bool is_second_signal = !acceptor_.is_open();
    if (!is_second_signal)
      options_.log("stopping once the running requests are answered; a second signal drops them");
    acceptor_.close();
    for (const auto& connection : std::set(connections_))
      is_second_signal ? connection->Close() : connection->CloseWhenIdle();
    UpdateConnections();
  }

  // The old model answers until the new one is ready, and then finishes the requests that it has.
  void Reload() {
    asio::post(loader_, [this] {
      try {
        asio::post(io_, [this, engine = router_.LoadEngine()]() mutable {
          asio::post(loader_,
                     [old = router_.Replace(std::move(engine))]() mutable { old.reset(); });
          options_.log("reloaded the model");
        });
      } catch (const std::exception& error) {
        ++router_.metrics().failed_reloads;
        options_.log(fmt::format("cannot reload, so the old model stays: {}", error.what()));
      }
    });
  }

  const ServerOptions& options_;
  MemoryBudget memory_;  // It outlives the replies that wait in io_.
  asio::io_context io_;
  asio::signal_set signals_{io_,
                            SIGHUP};  // One that comes while the model loads is kept for later.
  tcp::acceptor acceptor_;
  Router router_;
  asio::steady_timer pause_{io_};
  std::set<std::shared_ptr<Connection>> connections_;
  std::set<std::shared_ptr<Connection>> turned_away_;
  asio::thread_pool loader_{1};
};

}  // namespace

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

void Serve(const ServerOptions& options) { Server(options).Run(); }

}  // namespace paddle_lite::server
