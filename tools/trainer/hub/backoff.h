#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <optional>
#include <string>
#include <thread>

#include "base/error.h"

namespace paddle_lite::trainer::hub {

// A failure that another attempt may not meet: a lost connection, a timeout or a busy server.
class TransientError : public Error {
 public:
  explicit TransientError(const std::string& message, std::optional<double> busy_seconds = {})
      : Error(message), busy_seconds_(busy_seconds) {}

  // How long a busy server should be left alone. Empty if no server answered.
  std::optional<double> busy_seconds() const { return busy_seconds_; }

 private:
  std::optional<double> busy_seconds_;
};

// Spaces out the attempts at one request. Like huggingface_hub, it asks a busy server five more
// times, and doubles the wait up to 8 seconds unless the server asks for more.
class Backoff {
 public:
  explicit Backoff(double patience_seconds) : seconds_left_(patience_seconds) {}

  // Waits until the next attempt is due, or returns false if there should be none.
  bool Wait(const TransientError& error) {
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

 private:
  double seconds_left_;
  int retries_ = 0;
};

}  // namespace paddle_lite::trainer::hub
