#pragma once

#include <optional>
#include <string>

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
  bool Wait(const TransientError& error);

 private:
  double seconds_left_;
  int retries_ = 0;
};

}  // namespace paddle_lite::trainer::hub
