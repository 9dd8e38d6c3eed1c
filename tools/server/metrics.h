#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "tools/server/http.h"

namespace paddle_lite::server {

// What /metrics reports. Any thread may change the atomics; the rest is for the connections'
// thread.
class Metrics {
 public:
  // `route` has to outlive this.
  void CountRequest(std::string_view route, Status status, double seconds);
  // In Prometheus's text format.
  std::string Format(const MemoryBudget& memory) const;

  int64_t connections = 0;
  int64_t queued_requests = 0;
  int64_t reloads = 0;
  std::atomic<int64_t> failed_reloads = 0;
  std::atomic<int64_t> batches = 0;
  std::atomic<int64_t> rows = 0;
  std::atomic<int64_t> input_tokens = 0;
  std::atomic<int64_t> generated_tokens = 0;
  std::atomic<int64_t> generating_requests = 0;
  std::atomic<int64_t> cache_bytes = 0;

 private:
  static constexpr std::array kBucketSeconds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                                0.5,   1.0,    2.5,   5.0,  10.0,  30.0, 60.0};

  struct RouteCounts {
    std::map<int, int64_t> by_status;
    std::array<int64_t, kBucketSeconds.size()> within = {};
    int64_t requests = 0;
    double seconds = 0;
  };

  std::map<std::string_view, RouteCounts> routes_;
};

}  // namespace paddle_lite::server
