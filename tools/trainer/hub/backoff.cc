#include "tools/trainer/hub/backoff.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <thread>

namespace paddle_lite::trainer::hub {

bool Backoff::Wait(const TransientError& error) {
  constexpr double kLongestDoubledSeconds = 8;
  // Without an answer the machine is most often offline, and its user should hear so soon.
  const int max_retries = error.busy_seconds() ? 5 : 3;
  // A server that rounds down asks for 0 seconds, so the five waits must add up to more than one.
  constexpr double kShortestSeconds = 0.04;
  const double first = std::max(error.busy_seconds().value_or(0.1), kShortestSeconds);
  const double seconds =
      std::max(first, std::min(std::ldexp(first, retries_), kLongestDoubledSeconds));
  if (retries_ == max_retries || seconds >= seconds_left_) return false;
  ++retries_;
  seconds_left_ -= seconds;
  if (seconds >= 1) std::cerr << fmt::format("Waiting {} s, because {}\n", seconds, error.what());
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  return true;
}

}  // namespace paddle_lite::trainer::hub
