// What the answers of OpenAI's routes for generating have in common.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/paddle_lite.h"

namespace paddle_lite::server {

struct TokenUsage {
  int64_t read = 0;
  int64_t cached = 0;  // A part of `read`.
  int64_t written = 0;
  int64_t reasoning = 0;  // A part of `written`.
};

TokenUsage CountUsage(const Generator& generator, const std::vector<Generation>& results);

inline bool WasCut(const SampleDetails& details) {
  return details.finish_reason == FinishReason::kMaxLength ||
         details.finish_reason == FinishReason::kFullContext;
}

std::string DrawId(std::string_view prefix);

}  // namespace paddle_lite::server
