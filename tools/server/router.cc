#include "tools/server/router.h"

#include <algorithm>
#include <utility>

#include "base/suggestion.h"
#include "base/usable_memory.h"
#include "tools/server/access.h"
#include "tools/server/routes.h"

namespace paddle_lite::server {
namespace {

constexpr const char* kModelsPath = "/v1/models";

// These two build no Json object, whose destructor could fail when memory has run out.
std::string DescribeAsOpenAi(const HttpError& error) {
  const auto or_null = [](const std::string& text) { return text.empty() ? "null" : Quote(text); };
  const char* type = "invalid_request_error";
  if (error.status() == kTooManyRequests) type = "rate_limit_error";
  if (error.status() >= kInternalError) type = "server_error";
  return fmt::format(R"({{"error":{{"message":{},"type":"{}","param":{},"code":{}}}}})",
                     Quote(error.what()), type, or_null(error.parameter()), or_null(error.code()));
}

std::string DescribeAsTei(const HttpError& error) {
  const char* type = "Validation";
  if (error.status() == kTooManyRequests) type = "Overloaded";
  if (error.status() >= kInternalError) type = "Backend";
  return fmt::format(R"({{"error":{},"error_type":"{}"}})", Quote(error.what()), type);
}

Response Page(const RequestHead& /*head*/) {
  return {.body =
#include "tools/server/page.inc"
              ,
          .content_type = "text/html; charset=utf-8",
          .headers = {{"Content-Security-Policy",
                       "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                       "connect-src 'self'; img-src data:; frame-ancestors 'none'"}}};
}

// The server answers nothing until its model is loaded, so any answer means that it is ready.
Response Health(const RequestHead& /*head*/) { return {R"({"status":"ok"})"}; }

}  // namespace

std::vector<Router::Route> Router::ListRoutes() const {
  const auto& commands = options_.model.commands;
  const ServedCommand* generate = &commands.at("generate");
  const auto metrics = [this](const RequestHead& /*head*/) {
    return Response{metrics_.Format(memory_), "text/plain; version=0.0.4; charset=utf-8"};
  };
  std::vector<Route> routes = {
      {"POST", "/v1/embeddings", &commands.at("embed"), EmbeddingsRoute},
      {"POST", "/v1/chat/completions", generate, ChatRoute},
      {"POST", "/v1/completions", generate, CompletionsRoute},
      {"POST", "/v1/responses", generate, ResponsesRoute},
      {"POST", "/v1/rerank", &commands.at("rerank"), CohereRerankRoute},
      {"POST", "/v2/rerank", &commands.at("rerank"), CohereRerankRoute},
      {"POST", "/embed", &commands.at("embed"), EmbedRoute, /*has_tei_errors=*/true},
      {"POST", "/generate", generate, GenerateRoute},
      {"POST", "/rerank", &commands.at("rerank"), RerankRoute, /*has_tei_errors=*/true},
      {"POST", "/tokenize", &commands.at("tokenize"), TokenizeRoute, /*has_tei_errors=*/true},
      {"GET", "/info"},
      {.method = "GET", .path = kModelsPath, .answer = std::bind_front(&Router::Models, this)},
      {.method = "GET", .path = "/metrics", .answer = metrics},
      {.method = "GET", .path = "/health", .answer = Health, .needs_key = false},
      {.method = "GET", .path = "/", .answer = Page, .needs_key = false}};
  for (const auto& [name, command] : commands) {
    if (std::ranges::count(routes, '/' + name, &Route::path) == 0)
      routes.push_back({"POST", '/' + name, &command, CommandRoute});
  }
  return routes;
}

const Router::Route* Router::FindRoute(std::string_view path) const {
  if (path.starts_with("/v1/models/")) path = kModelsPath;
  const auto found = std::ranges::find(routes_, path, &Route::path);
  return found == routes_.end() ? nullptr : &*found;
}

Router::Router(const ServerOptions& options, MemoryBudget& memory, bool listens_on_loopback)
    : options_(options),
      memory_(memory),
      checks_host_(listens_on_loopback || !options.allowed_hosts.empty()),
      routes_(ListRoutes()),
      engine_(LoadEngine()) {
  // The other half is for activations, threads, and the one request that is being parsed.
  memory.SetTotal(options.limits.memory_bytes > 0 ? options.limits.memory_bytes
                                                  : SpareMemory() / 2);
}

std::shared_ptr<Engine> Router::Replace(std::shared_ptr<Engine> engine) {
  ++metrics_.reloads;
  loaded_at_ = std::time(nullptr);
  return std::exchange(engine_, std::move(engine));
}

void Router::Screen(const RequestHead& head) {
  if (checks_host_) CheckHost(head, options_.allowed_hosts);
  CheckOrigin(head, options_.allowed_hosts);
  const Route* route = FindRoute(head.path);
  if (!options_.api_key.empty() && (route == nullptr || route->needs_key))
    CheckApiKey(head, options_.api_key);
  if (route == nullptr) {
    std::vector<std::string> paths;
    paths.reserve(routes_.size());
    for (const Route& each : routes_) paths.emplace_back(each.path);
    const std::string shown = head.path.substr(0, 100);
    throw HttpError(kNotFound,
                    fmt::format("there is no route \"{}\"{}", shown, Suggest(shown, paths)));
  }
  RequireOrRefuse((head.method == "HEAD" ? "GET" : head.method) == route->method, kMethodNotAllowed,
                  "{} expects {}, got {:.20}", route->path, route->method, head.method);
  RequireOrRefuse(
      options_.allows_writes || route->command == nullptr || !route->command->info.writes,
      kForbidden, "{} changes a file, so the server needs --allow_writes", route->path);
}

void Router::Accept(const RequestHead& head, const std::string& body,
                    const std::shared_ptr<Reply>& reply) {
  const Route& route = *FindRoute(head.path);
  if (route.answer != nullptr) return reply->Send(route.answer(head));
  RequireOrRefuse(metrics_.queued_requests < options_.limits.queue, kTooManyRequests,
                  "the queue has its limit of {} requests; see --max_queue", options_.limits.queue);
  Work work = SendInfo;
  if (route.command != nullptr) {
    Parameters parameters(body);
    work = route.read(parameters, ClientRequest(*route.command));
    parameters.RefuseOthers();
  }
  engine_->Submit(std::move(work), reply, /*is_large=*/std::ssize(body) > kSmallBodyBytes);
  ++metrics_.queued_requests;
}

void Router::Release(const RequestHead& head) {
  if (FindRoute(head.path)->answer == nullptr) --metrics_.queued_requests;
}

Response Router::DescribeError(const RequestHead& head, const HttpError& error) {
  if (error.status() >= kInternalError)
    options_.log(fmt::format("{}: {}", head.path, error.what()));
  const Route* route = FindRoute(head.path);
  const auto describe =
      route != nullptr && route->has_tei_errors ? DescribeAsTei : DescribeAsOpenAi;
  Response response{.body = describe(error), .status = error.status()};
  if (error.status() == kUnauthorized) response.headers = {{"WWW-Authenticate", "Bearer"}};
  if (error.status() == kTooManyRequests) response.headers = {{"Retry-After", "1"}};
  if (error.status() == kMethodNotAllowed) response.headers.emplace_back("Allow", route->method);
  return response;
}

void Router::Record(const RequestHead& head, Status status, double seconds) {
  const Route* route = FindRoute(head.path);
  metrics_.CountRequest(route == nullptr ? "other" : std::string_view(route->path), status,
                        seconds);
}

// The one model answers to any name, here as in a request's `model`.
Response Router::Models(const RequestHead& head) const {
  const Json model = {{"id", options_.model.name},
                      {"object", "model"},
                      {"created", loaded_at_},
                      {"owned_by", "paddle_lite"}};
  if (head.path != kModelsPath) return {DumpJson(model)};
  return {DumpJson<Json>({{"object", "list"}, {"data", Json::array({model})}})};
}

}  // namespace paddle_lite::server
