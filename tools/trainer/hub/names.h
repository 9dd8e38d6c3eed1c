// Checks on the names that become paths in the cache. They come from the user or from a server, and
// none may lead out of the cache.
#pragma once

#include <string>
#include <string_view>

namespace paddle_lite::trainer::hub {

inline constexpr std::string_view kModelPrefix = "hf:";
inline constexpr size_t kSha1Digits = 40;
inline constexpr size_t kSha256Digits = 64;

struct ModelId {
  std::string repository;  // ORG/NAME, or NAME alone for an old model such as gpt2.
  std::string revision;
};

// `text` is hf:[ORG/]NAME[@REVISION].
ModelId ParseModelId(const std::string& text);

// Whether it is a relative path with no control character, backslash, or empty, "." or ".." part.
bool IsSafeRelativePath(std::string_view path);

// Whether it is exactly that many lower-case hexadecimal digits.
bool IsHexDigest(std::string_view text, size_t digits);

// In quotes and with control characters escaped, so that it is safe to show on a terminal.
std::string QuoteUntrusted(const std::string& text);

}  // namespace paddle_lite::trainer::hub
