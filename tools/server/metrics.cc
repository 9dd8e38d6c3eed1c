#include "tools/server/metrics.h"

namespace paddle_lite::server {

void Metrics::CountRequest(std::string_view route, Status status, double seconds) {
  RouteCounts& counts = routes_[route];
  ++counts.by_status[status];
  ++counts.requests;
  counts.seconds += seconds;
  for (size_t i = 0; i < kBucketSeconds.size(); ++i) {
    if (seconds <= kBucketSeconds[i]) ++counts.within[i];
  }
}

std::string Metrics::Format(const MemoryBudget& memory) const {
  std::string text;
  const auto declare = [&](std::string_view name, std::string_view type, std::string_view help) {
    text +=
        fmt::format("# HELP paddle_lite_{0} {2}\n# TYPE paddle_lite_{0} {1}\n", name, type, help);
  };
  const auto add = [&](std::string_view name, int64_t value, std::string_view help) {
    declare(name, name.ends_with("_total") ? "counter" : "gauge", help);
    text += fmt::format("paddle_lite_{} {}\n", name, value);
  };
  add("connections", connections, "Open connections.");
  add("queued_requests", queued_requests, "Requests that wait for the model or are running on it.");
  add("generating_requests", generating_requests, "Requests whose text is being generated.");
  add("requests_waiting_for_memory", memory.bodies.waiting_claims() + memory.work.waiting_claims(),
      "Requests that wait until others free memory.");
  add("memory_budget_bytes", memory.bodies.capacity() + memory.work.capacity(),
      "The memory for requests and KV caches.");
  add("claimed_bytes", memory.bodies.granted_bytes() + memory.work.granted_bytes(),
      "The part of it that is set aside for bodies, rows and answers.");
  add("cache_bytes", cache_bytes, "The part of it that KV caches and kept prefixes take.");
  add("batches_total", batches, "Batches of rows that the model has run.");
  add("rows_total", rows, "Rows that the model has run.");
  add("input_tokens_total", input_tokens, "Tokens of rows and prompts.");
  add("generated_tokens_total", generated_tokens, "Tokens of finished completions.");
  add("reloads_total", reloads, "Times that the model was replaced.");
  add("failed_reloads_total", failed_reloads, "Times that a new model could not be loaded.");

  declare("requests_total", "counter", "Requests that ended. Status 499 means the client left.");
  for (const auto& [route, counts] : routes_) {
    for (const auto& [status, count] : counts.by_status) {
      text += fmt::format("paddle_lite_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", route,
                          status, count);
    }
  }
  declare("request_seconds", "histogram", "Time from a request's first byte to its whole answer.");
  for (const auto& [route, counts] : routes_) {
    for (size_t i = 0; i < kBucketSeconds.size(); ++i) {
      text += fmt::format("paddle_lite_request_seconds_bucket{{route=\"{}\",le=\"{}\"}} {}\n",
                          route, kBucketSeconds[i], counts.within[i]);
    }
    text += fmt::format(
        "paddle_lite_request_seconds_bucket{{route=\"{0}\",le=\"+Inf\"}} {1}\n"
        "paddle_lite_request_seconds_sum{{route=\"{0}\"}} {2}\n"
        "paddle_lite_request_seconds_count{{route=\"{0}\"}} {1}\n",
        route, counts.requests, counts.seconds);
  }
  return text;
}

}  // namespace paddle_lite::server
