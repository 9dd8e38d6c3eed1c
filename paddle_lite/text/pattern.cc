#include "paddle_lite/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/json_options.h"

namespace paddle_lite::subwords {
namespace {

std::string PcreMessage(int code) {
  std::array<PCRE2_UCHAR, 200> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

std::string ToPcreSyntax(std::string_view regex) {
  const auto refuse = [&](std::string_view syntax) {
    Fail("the pattern {:.200} uses {}, which is not supported", JsonString(regex), syntax);
  };
  std::string pcre;
  bool in_class = false;
  for (size_t at = 0; at < regex.size(); ++at) {
    const std::string_view two = regex.substr(at, 2);
    if (two.size() == 2 && two[0] == '\\') {
      if (std::string_view("wWbBhHvVKGQ").find(two[1]) != std::string_view::npos) refuse(two);
      // PCRE2's own \s also takes U+180E, which has not been white space since Unicode 6.3.
      pcre += two == "\\s" ? "\\p{White_Space}" : (two == "\\S" ? "\\P{White_Space}" : two);
      ++at;
      continue;
    }
    if (in_class && (two == "&&" || two[0] == '[')) refuse("a class within a class");
    if (!in_class && two == "(*") refuse(two);
    in_class = in_class ? two[0] != ']' : two[0] == '[';
    pcre += two[0];
  }
  return pcre;
}

}  // namespace

Pattern::Pattern(std::string_view regex) : source_(regex) {
  const std::string pcre = ToPcreSyntax(regex);
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pcre.data()), pcre.size(),
                            PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C,
                            &error, &error_offset, nullptr),
              pcre2_code_free);
  if (!code_) Fail("the pattern {:.200} is not valid: {}", JsonString(regex), PcreMessage(error));
  uint32_t can_be_empty = 0;
  pcre2_pattern_info(code_.get(), PCRE2_INFO_MATCHEMPTY, &can_be_empty);
  Require(can_be_empty == 0, "the pattern {:.200} can match an empty text, which is not supported",
          JsonString(regex));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);  // Where this fails, PCRE2 interprets.
}

Pattern Pattern::Of(const JsonOptions& step) {
  const JsonOptions options = step.Object("pattern");
  options.AllowOnly({"Regex", "String"});
  const char* key = options.Has("Regex") ? "Regex" : "String";
  const std::string source = options.Text(key);
  if (source.empty() || source.size() > kMaxTokenBytes)
    options.FailOn(key, fmt::format("1 to {} bytes long", kMaxTokenBytes));
  if (options.Has("Regex")) return Pattern(source);
  Pattern plain;
  plain.source_ = source;
  return plain;
}

std::optional<ByteRange> Pattern::Find(std::string_view text, size_t from) const {
  if (!code_) {
    const size_t at = text.find(source_, from);
    if (at == std::string_view::npos) return std::nullopt;
    return ByteRange{static_cast<uint32_t>(at), static_cast<uint32_t>(at + source_.size())};
  }
  thread_local std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  thread_local std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> context(
      pcre2_match_context_create(nullptr), pcre2_match_context_free);
  // This allows a few passes over the text, and stops exponential backtracking.
  pcre2_set_match_limit(context.get(),
                        std::min<size_t>(10'000 + 16 * (text.size() - from), UINT32_MAX));
  const int status = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                 text.size(), from, PCRE2_NO_UTF_CHECK, match.get(), context.get());
  if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (status < 0)
    Fail("the tokenizer's pattern {:.200} fails on this text: {}", JsonString(source_),
         PcreMessage(status));
  const PCRE2_SIZE* range = pcre2_get_ovector_pointer(match.get());
  return ByteRange{static_cast<uint32_t>(range[0]), static_cast<uint32_t>(range[1])};
}

}  // namespace paddle_lite::subwords
