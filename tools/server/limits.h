// docs/server.md states these limits.
#pragma once

#include <cstdint>

#include "tools/server/http.h"

namespace paddle_lite::server {

struct Limits {
  void CheckTokenCount(int64_t count) const {
    RequireOrRefuse(count <= tokens, kContentTooLarge,
                    "a request may have at most {} tokens; see --max_tokens", tokens);
  }
  // A text's bytes are checked before it is tokenized, which holds up all other requests.
  void CheckTextBytes(int64_t bytes) const {
    const int64_t most = (64 << 10) + 8 * tokens;  // English has about four bytes for each token.
    RequireOrRefuse(bytes <= most, kContentTooLarge,
                    "a request may have at most {} bytes of text, got {}; see --max_tokens", most,
                    bytes);
  }

  int64_t body_bytes = 16 << 20;
  int64_t tokens = 300'000;  // Those that one request has the model read, and may have it write.
  int queue = 256;           // The requests that wait for the model or are running on it.
  int connections = 400;
  // A client has this long to send a request, to start its next one, or to read more of an answer.
  double client_seconds = 10;
  int64_t memory_bytes = 0;  // 0 means half of what is spare once the model is loaded.
};

inline constexpr int64_t kMaxHeadBytes = 16 << 10;
// So small a body is quick to encode. It claims no memory, since the limit on connections bounds
// all of them together.
inline constexpr int64_t kSmallBodyBytes = 64 << 10;
// A client that is still sending gets one more second for each so many bytes.
inline constexpr double kLeastBytesPerSecond = 100'000;
inline constexpr int64_t kMaxRowsOfRequest = 2048;
// The numbers that a request's rows become, and that the model gives for them.
inline constexpr int64_t kMaxValuesOfRequest = 16 << 20;
// Options such as `k` and `layers` choose a request's runner, and each runner has buffers of its
// own.
inline constexpr size_t kMaxRunners = 8;
inline constexpr int kMaxChoicesOfRequest = 128;
inline constexpr size_t kMaxCacheKeyBytes = 1024;

}  // namespace paddle_lite::server
