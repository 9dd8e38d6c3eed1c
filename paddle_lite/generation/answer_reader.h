#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "paddle_lite/generation/answer_rules.h"
#include "paddle_lite/types/generation.h"

namespace paddle_lite {

// Splits what a sample writes into reasoning, content and tool calls as it comes, and so knows
// which grammar its next token has to follow.
class AnswerReader {
 public:
  // The rules must outlive this. The ids of calls are drawn from `random_key`.
  AnswerReader(const AnswerRules& rules, bool is_first_token, uint64_t random_key);

  // Null while the text is free. The caller gives it each token before it reads that token's text.
  grammar::Matcher* matcher() { return matcher_ ? &*matcher_ : nullptr; }
  // Whether an end token now would leave an answer that the rules allow.
  bool CanEnd() const;

  // Reads whole characters and spelled special tokens. What could be the start of a mark is held
  // back, unless the piece `is_last`.
  void Read(std::string_view piece, bool is_last, std::string& content, SampleDetails& details);

 private:
  enum class Phase : uint8_t {
    kStart,
    kReasoning,
    kLineBreaks,
    kContent,
    kCallHead,
    kArguments,
    kEnd
  };

  // Each of these reads from unread_. It returns false if its phase needs more text.
  bool ReadStart(bool is_last);
  bool ReadReasoning(bool is_last, std::string& reasoning);
  bool SkipLineBreaks();
  bool ReadContent(bool is_last, std::string& content);
  bool ReadCallHead(bool is_last, SampleDetails& details);
  bool ReadArguments(std::string& arguments);

  void BeginAnswer();
  // Returns false, and changes nothing, if unread_ cannot be the start of a call.
  bool AllowOnlyCalls();
  // Moves the first bytes of unread_ to `text`, leaving out special tokens.
  void Give(size_t count, std::string& text);
  std::string DrawCallId(int64_t call) const;

  const AnswerRules& rules_;
  uint64_t random_key_;
  Phase phase_ = Phase::kStart;
  std::optional<grammar::Matcher> matcher_;
  std::string unread_;
  bool is_in_special_token_ = false;
  // Where the latest call's arguments stand.
  int depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace paddle_lite
