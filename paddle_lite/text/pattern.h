#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "paddle_lite/text/token.h"

struct pcre2_real_code_8;

namespace paddle_lite::subwords {

class JsonOptions;

// A regular expression or a plain string to search for. Copies share the compiled code.
class Pattern {
 public:
  // tokenizer.json's expressions are written for Oniguruma. They run on PCRE2 here, so syntax that
  // means something else there is translated or refused.
  explicit Pattern(std::string_view regex);
  // From a step's `"pattern": {"Regex": ...}` or `"pattern": {"String": ...}`.
  static Pattern Of(const JsonOptions& step);

  // The first match at or after `from`. It is never empty.
  std::optional<ByteRange> Find(std::string_view text, size_t from) const;

 private:
  Pattern() = default;

  std::shared_ptr<pcre2_real_code_8> code_;  // Null for a plain string.
  std::string source_;
};

}  // namespace paddle_lite::subwords
