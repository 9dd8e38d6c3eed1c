#include "tools/trainer/hub/names.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/check.h"

namespace paddle_lite::trainer::hub {
namespace {

// The hub forbids "--", which separates the organization from the name in the cache's folder.
bool IsRepositoryWord(const std::string& word) {
  constexpr size_t kMaxLength = 96;
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  return word.size() <= kMaxLength && IsSafeRelativePath(word) &&
         std::ranges::all_of(word, is_allowed) && word.find("--") == std::string::npos;
}

}  // namespace

ModelId ParseModelId(const std::string& text) {
  const size_t at = text.find('@');
  const std::string repository = text.substr(0, at).substr(kModelPrefix.size());
  const size_t slash = repository.find('/');
  ModelId id{.repository = repository,
             .revision = at == std::string::npos ? "main" : text.substr(at + 1)};
  Require(IsRepositoryWord(repository.substr(0, slash)) &&
              (slash == std::string::npos || IsRepositoryWord(repository.substr(slash + 1))) &&
              IsSafeRelativePath(id.revision),
          "expected hf:ORG/NAME or hf:ORG/NAME@REVISION, such as "
          "hf:sentence-transformers/all-MiniLM-L6-v2, got {}",
          QuoteUntrusted(text));
  return id;
}

bool IsSafeRelativePath(std::string_view path) {
  const std::string framed = fmt::format("/{}/", path);
  const auto contains = [&](const char* part) { return framed.find(part) != std::string::npos; };
  return !contains("//") && !contains("/./") && !contains("/../") && !contains("\\") &&
         std::ranges::none_of(path, [](unsigned char c) { return std::iscntrl(c) != 0; });
}

bool IsHexDigest(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string QuoteUntrusted(const std::string& text) {
  constexpr size_t kMaxShown = 200;
  return nlohmann::json(text.substr(0, kMaxShown))
      .dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

}  // namespace paddle_lite::trainer::hub
