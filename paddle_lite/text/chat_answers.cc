#include "paddle_lite/text/chat_answers.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/jinja/strings.h"
#include "paddle_lite/text/messages.h"

namespace paddle_lite {
namespace {

// From the first to the last byte of a message that no other message interrupts.
struct MessageStretch {
  size_t message;
  size_t begin;
  size_t end;
  size_t previous_end;  // Of the stretch before it.
  size_t next_begin;
};

std::vector<MessageStretch> FindMessageStretches(const jinja::TracedText& text) {
  std::vector<MessageStretch> stretches;
  for (const auto& [begin, end, origin] : text.runs()) {
    if (origin < 0) continue;
    const auto message = static_cast<size_t>(origin);
    if (stretches.empty()) {
      stretches.push_back({message, begin, end, 0, text.size()});
    } else if (stretches.back().message != message) {
      stretches.back().next_begin = begin;
      stretches.push_back({message, begin, end, stretches.back().end, text.size()});
    }
    stretches.back().end = end;
  }
  return stretches;
}

// The end of the first `mark` that the template wrote between the two bytes.
std::optional<size_t> FindEndOfMark(const jinja::TracedText& text, size_t begin, size_t end,
                                    std::string_view mark) {
  for (const auto& run : text.RunsFrom(begin)) {
    if (run.begin >= end || begin >= end) break;
    if (run.origin != jinja::kFromTemplate) continue;
    const size_t at = jinja::FindText(text.view().substr(0, std::min<size_t>(run.end, end)), mark,
                                      std::max<size_t>(run.begin, begin));
    if (at != std::string_view::npos) return at + mark.size();
  }
  return std::nullopt;
}

size_t FindStartOfAnswer(const jinja::TracedText& text, const MessageStretch& answer,
                         const ChatStyle& style) {
  for (const std::string& opening : style.answer_openings) {
    if (const auto end = FindEndOfMark(text, answer.previous_end, answer.begin, opening))
      return *end;
  }
  return answer.begin;
}

std::optional<size_t> FindEndOfEndToken(const jinja::TracedText& text, size_t begin, size_t end,
                                        const ChatStyle& style) {
  std::optional<size_t> first;
  for (const std::string& token : style.end_tokens) {
    if (const auto found = FindEndOfMark(text, begin, first.value_or(end), token)) first = found;
  }
  return first;
}

// A generation prompt may open or close the reasoning where the written answer does not. This makes
// the answer go on from what the prompt did.
jinja::TracedText FitReasoningToPrompt(jinja::TracedText answer, std::string_view prompt,
                                       const Message& message, const ChatStyle& style) {
  const std::string& opening = style.reasoning_opening;
  const std::string& closing = style.reasoning_closing;
  if (closing.empty()) return answer;
  const auto after = [&](size_t at) {
    return answer.Slice(subwords::SkipWhiteSpace(answer.view(), at));
  };
  const size_t closed_at = answer.view().find(closing);
  if (Trim(prompt).ends_with(closing) && closed_at != std::string_view::npos)
    return after(closed_at + closing.size());
  if (!Trim(prompt).ends_with(opening)) return answer;
  if (Trim(answer.view()).starts_with(opening))
    return after(answer.view().find(opening) + opening.size());
  if (closed_at != std::string_view::npos) return answer;
  std::string_view reasoning = message.reasoning;
  if (const size_t end = message.content.find(closing);
      reasoning.empty() && end != std::string::npos) {
    reasoning = Trim(std::string_view(message.content).substr(0, end));
    if (reasoning.starts_with(opening)) reasoning.remove_prefix(opening.size());
  }
  jinja::TracedText reasoned(Trim(reasoning), jinja::kFromData);
  reasoned.Append("\n" + closing + "\n\n", jinja::kFromTemplate);
  reasoned.Append(after(0));
  return reasoned;
}

}  // namespace

std::vector<subwords::ByteRange> FindEarlierAnswers(const jinja::TracedText& prompt,
                                                    std::span<const Message> messages,
                                                    const ChatStyle& style) {
  std::vector<subwords::ByteRange> answers;
  // A template may repeat a call's name beside its result, so only the first stretch counts.
  std::vector<bool> is_seen(messages.size());
  for (const MessageStretch& stretch : FindMessageStretches(prompt)) {
    const Message& message = messages[stretch.message];
    if (is_seen[stretch.message] || ParseRole(message.role) != Role::kAssistant ||
        message.weight == 0)
      continue;
    is_seen[stretch.message] = true;
    std::optional<size_t> end = FindEndOfEndToken(prompt, stretch.begin, stretch.next_begin, style);
    if (!end && !style.earlier_end_token.empty())
      end = FindEndOfMark(prompt, stretch.end, stretch.next_begin, style.earlier_end_token);
    answers.push_back({static_cast<uint32_t>(FindStartOfAnswer(prompt, stretch, style)),
                       static_cast<uint32_t>(end.value_or(stretch.end))});
  }
  return answers;
}

LastAnswer FindLastAnswer(const jinja::TracedText& prompt, const jinja::TracedText& whole,
                          std::span<const Message> messages, const ChatStyle& style) {
  const std::vector<MessageStretch> stretches = FindMessageStretches(whole);
  const auto found = std::ranges::find(stretches, messages.size() - 1, &MessageStretch::message);
  const bool is_empty = found == stretches.end();
  const MessageStretch answer =
      is_empty ? MessageStretch{0, whole.size(), 0, stretches.empty() ? 0 : stretches.back().end,
                                whole.size()}
               : *found;
  const bool follows_prompt = whole.view().starts_with(prompt.view());
  const size_t begin = follows_prompt ? prompt.size() : FindStartOfAnswer(whole, answer, style);
  const size_t content_end = std::max(begin, answer.end);
  const std::optional<size_t> end = FindEndOfEndToken(whole, content_end, answer.next_begin, style);
  // Calls end with marks of the template's own.
  const size_t bare_end = messages.back().tool_calls.empty() ? content_end : answer.next_begin;
  jinja::TracedText text = whole.Slice(begin, end.value_or(bare_end));
  if (!follows_prompt)
    text = FitReasoningToPrompt(std::move(text), prompt.view(), messages.back(), style);
  return {std::move(text), end.has_value()};
}

}  // namespace paddle_lite
