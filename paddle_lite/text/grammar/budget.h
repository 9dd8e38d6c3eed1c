#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/check.h"

namespace paddle_lite::grammar {

// A count that has no upper limit.
inline constexpr uint32_t kUnbounded = UINT32_MAX;

// Bounds the time and memory of work that a small input can make exponential. A step is roughly a
// few nanoseconds, or a few bytes. Steps are counted, not timed, so every machine refuses alike.
class Budget {
 public:
  static constexpr int64_t kSteps = 60'000'000;

  // `refusal` is the message for when the steps run out, and must outlive this.
  explicit Budget(std::string_view refusal) : refusal_(refusal) {}

  void Spend(size_t steps) {
    left_ -= static_cast<int64_t>(steps);
    Require(left_ >= 0, "{}", refusal_);
  }
  void Refill() { left_ = kSteps; }
  int64_t spent() const { return kSteps - left_; }

 private:
  std::string_view refusal_;
  int64_t left_ = kSteps;
};

}  // namespace paddle_lite::grammar
