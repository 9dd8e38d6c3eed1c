#include "tools/server/openai_answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace paddle_lite::server {
namespace {

// The tokens up to the end of the reasoning's text, which only an opening mark can precede.
int64_t CountReasoningTokens(const Generator& generator, const SampleDetails& details) {
  constexpr size_t kRoomForMark = 256;
  if (details.reasoning.empty()) return 0;
  std::string text;
  std::vector<size_t> starts;
  for (const int32_t id : details.ids) {
    if (text.size() > details.reasoning.size() + kRoomForMark) break;
    starts.push_back(text.size());
    text += generator.TokenBytes(id);
  }
  const size_t first = text.find(details.reasoning);
  const size_t end = (first == std::string::npos ? 0 : first) + details.reasoning.size();
  return std::ranges::lower_bound(starts, end) - starts.begin();
}

}  // namespace

TokenUsage CountUsage(const Generator& generator, const std::vector<Generation>& results) {
  TokenUsage usage;
  for (const Generation& result : results) {
    usage.read += result.details[0].prompt_tokens;
    usage.cached += result.details[0].reused_tokens;
    usage.written += result.tokens;
    for (const SampleDetails& details : result.details)
      usage.reasoning += CountReasoningTokens(generator, details);
  }
  return usage;
}

std::string DrawId(std::string_view prefix) {
  std::random_device random;
  return fmt::format("{}{:08x}{:08x}{:08x}", prefix, random(), random(), random());
}

}  // namespace paddle_lite::server
