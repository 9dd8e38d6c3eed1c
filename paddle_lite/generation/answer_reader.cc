#include "paddle_lite/generation/answer_reader.h"

#include <algorithm>
#include <utility>

#include "math/philox.h"

namespace paddle_lite {
namespace {

constexpr std::string_view kBlanks = " \n";

// Where `mark` stands in the text, or where the text ends with a part of it. Otherwise the size.
size_t FindWholeOrStarted(std::string_view text, std::string_view mark) {
  if (const size_t whole = text.find(mark); whole != std::string_view::npos) return whole;
  size_t at = text.size() - std::min(text.size(), mark.size());
  while (!mark.starts_with(text.substr(at))) ++at;
  return at;
}

size_t SizeWithoutLastBlanks(std::string_view text) { return text.find_last_not_of(kBlanks) + 1; }

std::string_view WithoutFirstBlanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

}  // namespace

AnswerReader::AnswerReader(const AnswerRules& rules, bool is_first_token, uint64_t random_key)
    : rules_(rules), random_key_(random_key) {
  if (rules.at_start) matcher_.emplace(rules.at_start, is_first_token);
  if (rules.reasoning.is_opened_by_prompt) {
    phase_ = Phase::kReasoning;
  } else if (rules.reasoning.opening.empty()) {
    BeginAnswer();
  }
}

bool AnswerReader::CanEnd() const {
  return matcher_ ? matcher_->CanEnd() : rules_.after_reasoning == nullptr;
}

void AnswerReader::BeginAnswer() {
  phase_ = matcher_ && !rules_.tool_names.empty() ? Phase::kCallHead : Phase::kContent;
}

void AnswerReader::Give(size_t count, std::string& text) {
  for (const char byte : std::string_view(unread_).substr(0, count)) {
    if (byte == '\xFF') {
      is_in_special_token_ = !is_in_special_token_;
    } else if (!is_in_special_token_) {
      text += byte;
    }
  }
  unread_.erase(0, count);
}

// Nine letters and digits, which is the one form that every chat template takes.
std::string AnswerReader::DrawCallId(int64_t call) const {
  constexpr std::string_view kDigits =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::string id;
  for (uint64_t draw = Draw64(random_key_, call, 0); id.size() < 9; draw /= kDigits.size())
    id += kDigits[draw % kDigits.size()];
  return id;
}

bool AnswerReader::ReadStart(bool is_last) {
  const std::string& opening = rules_.reasoning.opening;
  const std::string_view text = matcher_ ? unread_ : WithoutFirstBlanks(unread_);
  if (text.starts_with(opening)) {
    unread_.erase(0, unread_.size() - text.size() + opening.size());
    matcher_.reset();
    phase_ = Phase::kReasoning;
    return true;
  }
  if (!is_last && opening.starts_with(text)) return false;
  BeginAnswer();
  return true;
}

bool AnswerReader::ReadReasoning(bool is_last, std::string& reasoning) {
  const std::string& closing = rules_.reasoning.closing;
  if (reasoning.empty()) unread_.erase(0, unread_.find_first_not_of('\n'));
  const size_t mark = FindWholeOrStarted(unread_, closing);
  const bool is_closed = unread_.size() - mark >= closing.size();
  const std::string_view before = std::string_view(unread_).substr(0, mark);
  const size_t size = is_last && !is_closed ? unread_.size() : SizeWithoutLastBlanks(before);
  Give(size, reasoning);
  if (!is_closed) return false;
  unread_.erase(0, mark - size + closing.size());
  if (rules_.after_reasoning) {
    matcher_.emplace(rules_.after_reasoning, /*is_first_token=*/false);
    // The token that closed the reasoning was free, and may have gone on with anything.
    if (!matcher_->AcceptBytes(unread_)) unread_.clear();
  }
  phase_ = Phase::kLineBreaks;
  return true;
}

// A grammar has at most two before its answer, so any others are a part of that.
bool AnswerReader::SkipLineBreaks() {
  size_t count = unread_.find_first_not_of('\n');
  if (matcher_) count = std::min<size_t>(count, 2);
  if (count >= unread_.size()) return false;
  unread_.erase(0, count);
  BeginAnswer();
  return true;
}

bool AnswerReader::ReadContent(bool is_last, std::string& content) {
  if (!rules_.from_trigger || matcher_ || is_last) {
    Give(unread_.size(), content);
    return false;
  }
  const std::string& trigger = rules_.trigger;
  const size_t mark = FindWholeOrStarted(unread_, trigger);
  const size_t size = SizeWithoutLastBlanks(std::string_view(unread_).substr(0, mark));
  if (!rules_.trigger_is_tag && (size > 0 || !content.empty())) {
    Give(unread_.size(), content);
    return false;
  }
  Give(size, content);
  const std::string_view call = std::string_view(unread_).substr(mark - size);
  if (call.size() < trigger.size()) return false;
  grammar::Matcher matcher(rules_.from_trigger, /*is_first_token=*/false);
  if (matcher.AcceptBytes(call)) {
    matcher_ = std::move(matcher);
    unread_.erase(0, mark - size);
    phase_ = Phase::kCallHead;
  } else {
    Give(mark - size + trigger.size(), content);
  }
  return true;
}

// A text's constraint may allow what looks like a call, with any arguments. So it is dropped here.
bool AnswerReader::AllowOnlyCalls() {
  const bool limits_text = rules_.from_trigger && (rules_.at_start || rules_.after_reasoning);
  if (!limits_text) return true;
  grammar::Matcher calls(rules_.from_trigger, /*is_first_token=*/false);
  if (!calls.AcceptBytes(unread_)) return false;
  matcher_ = std::move(calls);
  return true;
}

// A call counts once its arguments open. Until then, the first may still be a constrained text that
// begins alike, and a later one may be the end of the answer.
bool AnswerReader::ReadCallHead(bool is_last, SampleDetails& details) {
  const CallSyntax& syntax = rules_.calls;
  const bool is_first = details.tool_calls.empty();
  const std::string lead = is_first ? syntax.opening : syntax.after_arguments + syntax.separator;
  bool may_come = false;
  for (const std::string& name : rules_.tool_names) {
    const std::string head = fmt::format("{}{}{}{{", lead, name, syntax.after_name);
    if (unread_.starts_with(head) && (!is_first || AllowOnlyCalls())) {
      details.tool_calls.push_back({DrawCallId(std::ssize(details.tool_calls)), name, ""});
      unread_.erase(0, head.size() - 1);
      phase_ = Phase::kArguments;
      return true;
    }
    may_come = may_come || head.starts_with(unread_);
  }
  if (may_come && !is_last) return false;
  // The start of a call that was cut is no text, unless it may be a whole one of the constraint's.
  phase_ = is_first && (!may_come || matcher_->CanEnd()) ? Phase::kContent : Phase::kEnd;
  return true;
}

// The grammar keeps the JSON valid, so only its end has to be found.
bool AnswerReader::ReadArguments(std::string& arguments) {
  size_t size = 0;
  while (size < unread_.size() && phase_ == Phase::kArguments) {
    const char byte = unread_[size++];
    if (std::exchange(is_escaped_, false)) continue;
    is_escaped_ = byte == '\\';
    if (byte == '"') is_in_string_ = !is_in_string_;
    if (is_in_string_) continue;
    if (byte == '{') ++depth_;
    if (byte == '}' && --depth_ == 0) phase_ = Phase::kCallHead;
  }
  Give(size, arguments);
  return phase_ != Phase::kArguments;
}

void AnswerReader::Read(std::string_view piece, bool is_last, std::string& content,
                        SampleDetails& details) {
  unread_ += piece;
  const auto read_phase = [&] {
    switch (phase_) {
      case Phase::kStart:
        return ReadStart(is_last);
      case Phase::kReasoning:
        return ReadReasoning(is_last, details.reasoning);
      case Phase::kLineBreaks:
        return SkipLineBreaks();
      case Phase::kContent:
        return ReadContent(is_last, content);
      case Phase::kCallHead:
        return ReadCallHead(is_last, details);
      case Phase::kArguments:
        return ReadArguments(details.tool_calls.back().arguments);
      case Phase::kEnd:
        break;
    }
    return false;
  };
  while (read_phase()) {
  }
}

}  // namespace paddle_lite
