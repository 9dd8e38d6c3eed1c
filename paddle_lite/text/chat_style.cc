#include "paddle_lite/text/chat_style.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/chat_answers.h"

namespace paddle_lite {
namespace chat_probes {
namespace {

using jinja::TracedText;

constexpr size_t kAbsent = std::string::npos;
constexpr const char* kQuestion = "ProbeQuestion";
constexpr const char* kAnswer = "ProbeAnswer";
constexpr const char* kReasoning = "ProbeReasoning";
constexpr const char* kResult = "ProbeResult";
constexpr const char* kArguments = R"({"probe_key": "ProbeValue"})";
constexpr const char* kTools = R"([
  {"name": "probe_one", "description": "One.", "parameters": {"type": "object", "properties":
    {"probe_key": {"type": "string", "description": "A key."}}, "required": ["probe_key"]}},
  {"name": "probe_two", "description": "Two.", "parameters": {"type": "object", "properties":
    {"probe_key": {"type": "string", "description": "A key."}}, "required": ["probe_key"]}}])";

// The text is empty if the template refuses.
TracedText TryRender(const ChatTemplate& chat_template, const ChatTemplateInput& input) {
  try {
    return chat_template.Render(input);
  } catch (const Error&) {
    return {};
  }
}

bool Has(const TracedText& text, std::string_view part) {
  return text.view().find(part) != kAbsent;
}

// What lies between the last `first` and the next `second`, or the end. Empty if one is missing.
std::string Between(std::string_view text, std::string_view first, std::string_view second = {}) {
  const size_t at = text.rfind(first);
  if (at == kAbsent) return "";
  text.remove_prefix(at + first.size());
  const size_t end = second.empty() ? text.size() : text.find(second);
  return end == kAbsent ? "" : std::string(text.substr(0, end));
}

// The start that two texts share, cut back so that it ends within no character and no tag.
std::string SharedStart(std::string_view a, std::string_view b) {
  size_t size = std::ranges::mismatch(a, b).in1 - a.begin();
  while (size > 0 && size < a.size() && subwords::IsContinuationByte(a[size])) --size;
  a = a.substr(0, size);
  if (std::ranges::count(a, '\xFF') % 2 == 1) return std::string(a.substr(0, a.rfind('\xFF')));
  const size_t bracket = a.find_last_of("<>");
  return std::string(bracket != kAbsent && a[bracket] == '<' ? a.substr(0, bracket) : a);
}

std::string TextAfterAnswer(const ChatTemplate& chat_template) {
  const std::vector<Message> messages = {{"user", kQuestion}, {"assistant", kAnswer}};
  return Between(TryRender(chat_template, {.messages = messages, .opens_answer = false}).view(),
                 kAnswer);
}

// The texts in front of, between and behind the calls' names and arguments. There are none unless
// those come in that order.
std::vector<std::string> CutAroundCalls(std::string text, std::span<const ToolCall> calls) {
  for (const ToolCall& call : calls) {
    for (size_t at = 0; (at = text.find(call.id, at)) != kAbsent;)
      text.replace(at, call.id.size(), 1, CallSyntax::kCallId);
  }
  std::vector<std::string> parts;
  const auto cut_at = [&](std::string_view mark) {
    const size_t at = text.find(mark);
    if (at == kAbsent) return false;
    parts.push_back(text.substr(0, at));
    text.erase(0, at + mark.size());
    return true;
  };
  for (const ToolCall& call : calls) {
    if (!cut_at(call.name) || !(cut_at(kArguments) || cut_at(R"({"probe_key":"ProbeValue"})")))
      return {};
  }
  parts.push_back(text);
  const auto repeats_name = [](const std::string& part) { return part.find("probe_") != kAbsent; };
  return std::ranges::any_of(parts, repeats_name) ? std::vector<std::string>() : parts;
}

class StyleLearner {
 public:
  StyleLearner(const ChatTemplate& chat_template, const Tokenizer& tokenizer)
      : template_(chat_template), tokenizer_(tokenizer) {}

  ChatStyle Learn() {
    style_.has_system_role = Has(Render({{"system", kAnswer}, question_}, true), kAnswer);
    const std::vector<subwords::Token> ending = SpecialTokensIn(TextAfterAnswer(template_));
    if (!ending.empty()) style_.end_tokens.emplace_back(tokenizer_.TokenOf(ending[0].id));
    LearnReasoning(LearnOpenings());
    tools_ = ParseTools(kTools);
    style_.lists_tools = Has(Render({question_}, true), "probe_two");
    if (style_.lists_tools) LearnCalls();
    return std::move(style_);
  }

 private:
  TracedText Render(const std::vector<Message>& messages, bool opens_answer) const {
    return TryRender(template_,
                     {messages, tools_, {}, opens_answer, style_.takes_arguments_as_text});
  }

  std::vector<subwords::Token> SpecialTokensIn(std::string_view text) const {
    TokenizedText result;
    tokenizer_.Encode(text, {}, {.special_tokens = true, .applies_template = false}, result);
    // A character that the vocabulary lacks also gives a special token, but does not spell it.
    std::erase_if(result.tokens, [&](const subwords::Token& token) {
      const auto [begin, end] = token.offsets;
      return !tokenizer_.IsSpecial(token.id) ||
             text.substr(begin, end - begin).find(tokenizer_.TokenOf(token.id)) == kAbsent;
    });
    return std::move(result.tokens);
  }

  std::string WithSpecialTokensMarked(std::string_view text) const {
    std::string marked;
    size_t copied = 0;
    for (const subwords::Token& token : SpecialTokensIn(text)) {
      if (token.offsets.begin > copied) marked += text.substr(copied, token.offsets.begin - copied);
      marked += SpellSpecialToken(std::string(tokenizer_.TokenOf(token.id)));
      copied = token.offsets.end;
    }
    return marked.append(text.substr(copied));
  }

  void AddOpening(std::string text) {
    if (!text.empty()) style_.answer_openings.push_back(std::move(text));
  }

  // Returns the text between a question and any answer. The generation prompt may go on from there.
  std::string LearnOpenings() {
    const std::string prompted = Between(Render({question_}, true).view(), kQuestion);
    const TracedText past = Render({question_, {"assistant", kAnswer}, {"user", kResult}}, true);
    const std::string answered = Between(past.view(), kQuestion, kAnswer);
    const std::vector<subwords::Token> ending =
        SpecialTokensIn(Between(past.view(), kAnswer, kResult));
    if (!style_.end_tokens.empty() && !ending.empty())
      style_.earlier_end_token = tokenizer_.TokenOf(ending[0].id);
    std::string shared =
        answered.starts_with(prompted) ? prompted : SharedStart(prompted, answered);
    const size_t closing_size =
        SharedStart(Between(Render({question_}, false).view(), kQuestion), shared).size();
    // Without the end of the user's turn, they also fit an answer that follows another kind of
    // turn.
    for (const size_t skipped : {size_t{0}, closing_size}) {
      AddOpening(prompted.substr(skipped));
      AddOpening(shared.substr(skipped));
    }
    return shared;
  }

  void LearnReasoning(std::string_view answer_opening) {
    const TracedText text = Render({question_, {"assistant", kAnswer, kReasoning}}, false);
    const std::string before = Between(text.view(), kQuestion, kReasoning);
    const std::string after = Between(text.view(), kReasoning, kAnswer);
    std::string_view opening = Trim(before.starts_with(answer_opening)
                                        ? std::string_view(before).substr(answer_opening.size())
                                        : "");
    // If every answer starts with it, it is the last tag in front of the reasoning.
    if (const size_t tag = before.find_last_of("<["); opening.empty() && tag != kAbsent)
      opening = Trim(std::string_view(before).substr(tag));
    std::string_view closing = Trim(after);
    if (opening.empty() || closing.empty()) {
      // Some templates know of reasoning only as a part of the content.
      if (!template_.Mentions("<think>") && !template_.Mentions("</think>")) return;
      opening = "<think>";
      closing = "</think>";
    }
    style_.reasoning_opening = opening;
    style_.reasoning_closing = closing;
    style_.reasoning_syntax = {WithSpecialTokensMarked(opening), WithSpecialTokensMarked(closing)};
  }

  std::vector<Message> WithCalls(std::vector<ToolCall> calls) const {
    return {question_, {"assistant", "", "", std::move(calls)}};
  }

  void LearnCalls() {
    const std::vector<ToolCall> calls = {{"ProbeId01", "probe_one", kArguments},
                                         {"ProbeId02", "probe_two", kArguments}};
    std::vector<Message> messages = WithCalls({calls[0]});
    style_.takes_arguments_as_text = !Has(Render(messages, false), "ProbeValue");
    const TracedText text = Render(messages, false);
    style_.writes_calls = Has(text, "ProbeValue");
    if (!style_.writes_calls) return;
    style_.needs_short_ids =
        Render(WithCalls({{"call_0123456789", "probe_one", kArguments}}), false).size() == 0;

    LearnEndOfCalls(Between(text.view(), "ProbeValue"));

    messages.push_back({.role = "tool", .content = kResult, .tool_call_id = calls[0].id});
    const std::string after_result = Between(Render(messages, true).view(), kResult);
    const std::string after_id = Between(after_result, calls[0].id);
    AddOpening(after_id.empty() ? after_result : after_id);
    LearnCallSyntax(CutAnswer(std::span(calls).first(1)), CutAnswer(calls));
  }

  // The end token is the first that also follows a plain answer, or else the last of all.
  void LearnEndOfCalls(std::string_view ending) {
    if (style_.end_tokens.empty()) return;
    const std::string plain_ending = TextAfterAnswer(template_);
    std::string_view end_token;
    for (const subwords::Token& token : SpecialTokensIn(ending)) {
      end_token = tokenizer_.TokenOf(token.id);
      if (plain_ending.find(end_token) != kAbsent) break;
    }
    if (!end_token.empty() && end_token != style_.end_tokens[0])
      style_.end_tokens.emplace_back(end_token);
  }

  // Cuts an answer that has these calls, without its reasoning and its end token.
  std::vector<std::string> CutAnswer(std::span<const ToolCall> calls) const {
    const std::vector<Message> messages = WithCalls({calls.begin(), calls.end()});
    const LastAnswer answer =
        FindLastAnswer(Render({question_}, true), Render(messages, false), messages, style_);
    std::string_view text = answer.text.view();
    for (const std::string& token : style_.end_tokens) {
      if (text.ends_with(token)) text.remove_suffix(token.size());
    }
    if (const size_t at = text.find(style_.reasoning_closing); at != kAbsent)
      text.remove_prefix(at + style_.reasoning_closing.size());
    return CutAroundCalls(WithSpecialTokensMarked(Trim(text)), calls);
  }

  void LearnCallSyntax(const std::vector<std::string>& one, const std::vector<std::string>& two) {
    if (one.empty() || one[1].empty()) return;
    CallSyntax syntax{.opening = one[0],
                      .after_name = one[1],
                      .after_arguments = one[2],
                      .separator = "",
                      .closing = ""};
    if (!two.empty() && two[0] == one[0] && two[1] == one[1] && two[3] == one[1] &&
        two[4] == one[2]) {
      syntax.after_arguments = SharedStart(one[2], two[2]);
      syntax.separator = two[2].substr(syntax.after_arguments.size());
      syntax.closing = one[2].substr(syntax.after_arguments.size());
    }
    // Without an opening, a call could not be told from text.
    if (!syntax.opening.empty()) style_.call_syntax = std::move(syntax);
  }

  const ChatTemplate& template_;
  const Tokenizer& tokenizer_;
  const Message question_{"user", kQuestion};
  std::vector<Tool> tools_;
  ChatStyle style_;
};

}  // namespace
}  // namespace chat_probes

ChatStyle LearnChatStyle(const ChatTemplate& chat_template, const Tokenizer& tokenizer) {
  return chat_probes::StyleLearner(chat_template, tokenizer).Learn();
}

std::string FindTextAfterAnswer(const ChatFormat& format) {
  try {
    return chat_probes::TextAfterAnswer(ChatTemplate(format));
  } catch (const Error&) {
    return "";  // A chat will report it.
  }
}

}  // namespace paddle_lite
