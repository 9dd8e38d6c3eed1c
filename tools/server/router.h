#pragma once

#include <ctime>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tools/server/engine.h"
#include "tools/server/http.h"
#include "tools/server/metrics.h"
#include "tools/server/server.h"

namespace paddle_lite::server {

// Checks each request, and answers it or passes it to the current model's engine. Only the
// thread that runs the connections may call it.
class Router {
 public:
  // Loads the model, and then sets the size of the budget.
  Router(const ServerOptions& options, MemoryBudget& memory, bool listens_on_loopback);

  // Throws if the request can be refused before its body is read.
  void Screen(const RequestHead& head);
  // Starts on a request that passed Screen. If this returns, then Release is called later.
  void Accept(const RequestHead& head, const std::string& body,
              const std::shared_ptr<Reply>& reply);
  void Release(const RequestHead& head);
  // `head` is empty if it could not be read.
  Response DescribeError(const RequestHead& head, const HttpError& error);
  // Called once for each request, accepted or not.
  void Record(const RequestHead& head, Status status, double seconds);

  Metrics& metrics() { return metrics_; }
  // Loads the model anew. Any thread may call it.
  std::shared_ptr<Engine> LoadEngine() {
    return std::make_shared<Engine>(options_, memory_, metrics_);
  }
  // Later requests go to `engine`. Returns the old one.
  std::shared_ptr<Engine> Replace(std::shared_ptr<Engine> engine);

 private:
  // A route has a command and `read`, or else `answer`. Only /info has neither.
  struct Route {
    std::string_view method;
    std::string path;
    const ServedCommand* command = nullptr;
    Work (*read)(Parameters&, ClientRequest) = nullptr;
    bool has_tei_errors = false;  // Otherwise they have OpenAI's shape.
    std::function<Response(const RequestHead&)> answer = {};
    bool needs_key = true;
  };

  std::vector<Route> ListRoutes() const;
  // Null if there is none.
  const Route* FindRoute(std::string_view path) const;

  Response Models(const RequestHead& head) const;

  const ServerOptions& options_;
  MemoryBudget& memory_;
  bool checks_host_;
  std::vector<Route> routes_;
  Metrics metrics_;
  std::shared_ptr<Engine> engine_;
  std::time_t loaded_at_ = std::time(nullptr);
};

}  // namespace paddle_lite::server
