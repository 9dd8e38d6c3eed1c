#pragma once

#include <ctime>
#include <memory>
#include <string>
#include <vector>

#include "tools/server/engine.h"
#include "tools/server/http.h"
#include "tools/server/metrics.h"
#include "tools/server/options.h"

namespace paddle_lite::server {

// Checks each request, and answers it or passes it to the current model's engine.
class Router : public Service {
 public:
  // Loads the model, and then sets the size of the budget.
  Router(const ServerOptions& options, MemoryBudget& memory, bool listens_on_loopback);

  void Screen(const RequestHead& head) override;
  void Accept(const RequestHead& head, const std::string& body,
              const std::shared_ptr<Reply>& reply) override;
  void Release(const RequestHead& head) override;
  Response DescribeError(const RequestHead& head, const HttpError& error) override;
  void Record(const RequestHead& head, Status status, double seconds) override;

  Metrics& metrics() { return metrics_; }
  // Loads the model anew. Any thread may call it.
  std::shared_ptr<Engine> LoadEngine();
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
    Response (Router::*answer)(const RequestHead&) const = nullptr;
    bool needs_key = true;
  };

  std::vector<Route> ListRoutes() const;
  // Null if there is none.
  const Route* FindRoute(std::string_view path) const;

  Response Page(const RequestHead& head) const;
  Response Health(const RequestHead& head) const;
  Response FormatMetrics(const RequestHead& head) const;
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
