#include "tools/server/limits.h"

#include "tools/server/http.h"

namespace paddle_lite::server {

void CheckTokenCount(const Limits& limits, int64_t tokens) {
  if (tokens <= limits.tokens) return;
  throw HttpError(
      kContentTooLarge,
      fmt::format("a request may have at most {} tokens; see --max_tokens", limits.tokens));
}

void CheckTextBytes(const Limits& limits, int64_t bytes) {
  // English has about four bytes for each token.
  const int64_t most = (64 << 10) + 8 * limits.tokens;
  if (bytes <= most) return;
  throw HttpError(
      kContentTooLarge,
      fmt::format("a request may have at most {} bytes of text, got {}; see --max_tokens", most,
                  bytes));
}

}  // namespace paddle_lite::server
