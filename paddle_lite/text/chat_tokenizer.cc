#include "paddle_lite/text/chat_tokenizer.h"

#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/built_in_tools.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/chat_answers.h"

namespace paddle_lite {
namespace {

// Gives each call and its result one id of nine letters and digits. An id of that kind stays. Those
// that are missing are matched by their order.
void ShortenCallIds(std::span<Message> messages) {
  const auto shorten = [](std::string& id, size_t& missing_count) {
    if (id.size() == 9 &&
        std::ranges::all_of(id, [](unsigned char c) { return std::isalnum(c) != 0; }))
      return;
    if (id.empty()) id = std::to_string(missing_count++);
    id = fmt::format("{:016x}", XXH3_64bits(id.data(), id.size())).substr(0, 9);
  };
  size_t calls_without_id = 0;
  size_t results_without_id = 0;
  for (Message& message : messages) {
    for (ToolCall& call : message.tool_calls) shorten(call.id, calls_without_id);
    if (ParseRole(message.role) == Role::kTool) shorten(message.tool_call_id, results_without_id);
  }
}

}  // namespace

bool ChatTokens::KeepWholeAnswers(size_t count) {
  if (count < ids.size()) {
    for (size_t at = count + 1; at > 0 && is_answer[at - 1]; --at) is_answer[at - 1] = false;
    ids.resize(count);
    is_answer.resize(count);
  }
  return std::find(is_answer.begin(), is_answer.end(), true) != is_answer.end();
}

ChatTokenizer::ChatTokenizer(const Tokenizer& tokenizer, const ChatFormat* format,
                             const TokenizeOptions& options, std::optional<int32_t> end_id)
    : tokenizer_(tokenizer), options_(options), end_id_(end_id) {
  options_.max_length = 0;
  options_.applies_template = false;  // The chat has its own start token, if it wants one.
  if (format == nullptr) return;
  template_ = std::make_unique<ChatTemplate>(*format);
  style_ = LearnChatStyle(*template_, tokenizer);
}

const CallSyntax& ChatTokenizer::call_syntax() const {
  if (!style_.writes_calls) return BuiltInCallSyntax();
  Require(style_.call_syntax.has_value(),
          "the model's chat template does not write a call as a name and then its arguments in "
          "JSON, so its calls cannot be read; with a built-in format, such as "
          "--chat_format=chatml, tools are called in JSON");
  return *style_.call_syntax;
}

ReasoningSyntax ChatTokenizer::ReasoningSyntaxAfter(std::span<const int32_t> prompt) const {
  if (style_.reasoning_closing.empty()) return {};
  const size_t count = std::min(
      prompt.size(), style_.reasoning_closing.size() + style_.reasoning_opening.size() + 8);
  const std::string ending = tokenizer_.Decode(prompt.last(count), /*skip_special=*/false);
  if (Trim(ending).ends_with(style_.reasoning_closing)) return {};
  ReasoningSyntax syntax = style_.reasoning_syntax;
  syntax.is_opened_by_prompt = Trim(ending).ends_with(style_.reasoning_opening);
  return syntax;
}

std::vector<Tool> ChatTokenizer::Adapt(Conversation& conversation) const {
  std::vector<Tool> tools = ParseTools(conversation.tools);
  std::vector<Message>& messages = conversation.messages;
  if (!style_.writes_calls) {
    const std::vector<Tool> unlisted =
        style_.lists_tools ? std::vector<Tool>() : std::exchange(tools, {});
    messages = WriteToolsAsText(messages, unlisted, style_.has_system_role);
  } else if (style_.needs_short_ids) {
    ShortenCallIds(messages);
  }
  return tools;
}

jinja::TracedText ChatTokenizer::Render(std::span<const Message> messages,
                                        std::span<const Tool> tools, std::string_view template_args,
                                        bool opens_answer) const {
  Require(!messages.empty(), "expected a message for the assistant to answer");
  return template_->Render(
      {messages, tools, template_args, opens_answer, style_.takes_arguments_as_text});
}

ChatTokens ChatTokenizer::Tokenize(const jinja::TracedText& text,
                                   std::span<const subwords::ByteRange> answers) const {
  std::vector<subwords::ByteRange> control_ranges;
  for (const auto& [begin, end, origin] : text.runs()) {
    if (origin == jinja::kFromTemplate) control_ranges.push_back({begin, end});
  }
  TokenizeOptions options = options_;
  options.control_ranges = control_ranges;
  TokenizedText result;
  tokenizer_.Encode(text.view(), {}, options, result);
  ChatTokens tokens;
  auto answer = answers.begin();
  for (const subwords::Token& token : result.tokens) {
    // A token that swallows white space may reach past the answer, so its start decides.
    while (answer != answers.end() && token.offsets.begin >= answer->end) ++answer;
    tokens.ids.push_back(token.id);
    tokens.is_answer.push_back(answer != answers.end() && token.offsets.end > answer->begin);
  }
  return tokens;
}

std::vector<int32_t> ChatTokenizer::EncodeWithoutTemplate(std::span<const Message> messages) const {
  Require(messages.size() == 1 && ParseRole(messages[0].role) == Role::kUser,
          "the model has no chat template, so it takes a single prompt, without a system message "
          "or earlier turns; for conversations, give the published model a format with "
          "--chat_format=NAME|FILE, before any training");
  TokenizeOptions options = options_;
  options.applies_template = true;
  std::vector<int32_t> ids = tokenizer_.EncodeIds(messages[0].content, options);
  if (ids.empty() && end_id_) ids.push_back(*end_id_);
  return ids;
}

std::vector<int32_t> ChatTokenizer::EncodePrompt(const Conversation& conversation) const {
  Conversation adapted = conversation;
  const std::vector<Tool> tools = Adapt(adapted);
  std::vector<int32_t> ids =
      template_
          ? Tokenize(Render(adapted.messages, tools, adapted.template_args, /*opens_answer=*/true),
                     {})
                .ids
          : EncodeWithoutTemplate(adapted.messages);
  Require(!ids.empty(), "the prompt has no tokens");
  return ids;
}

void ChatTokenizer::DropEndTokens(std::string& answer) const {
  Require(IsValidUtf8(answer), "expected UTF-8 text");
  std::vector<std::string_view> spellings(style_.end_tokens.begin(), style_.end_tokens.end());
  for (const std::optional<int32_t> id : {end_id_, tokenizer_.FindEndId()}) {
    if (id && tokenizer_.IsSpecial(*id)) spellings.push_back(tokenizer_.TokenOf(*id));
  }
  for (;;) {
    const std::string_view text(answer.data(), subwords::SkipWhiteSpaceBack(answer, answer.size()));
    const auto last = std::ranges::find_if(spellings, [&](std::string_view spelling) {
      return !spelling.empty() && text.ends_with(spelling);
    });
    if (last == spellings.end()) return;
    answer.resize(text.size() - last->size());
  }
}

ChatTokens ChatTokenizer::EncodeAnswered(Conversation conversation) const {
  for (Message& message : conversation.messages) {
    if (ParseRole(message.role) == Role::kAssistant) DropEndTokens(message.content);
  }
  const std::vector<Tool> tools = Adapt(conversation);
  const std::span<const Message> all = conversation.messages;
  const std::span<const Message> earlier = all.first(all.size() - 1);
  ChatTokens tokens;
  std::vector<int32_t> answer_ids;
  bool has_end_token = false;
  if (template_) {
    const std::string& arguments = conversation.template_args;
    jinja::TracedText text = Render(earlier, tools, arguments, /*opens_answer=*/true);
    tokens = Tokenize(text, FindEarlierAnswers(text, earlier, style_));
    const LastAnswer answer =
        FindLastAnswer(text, Render(all, tools, arguments, /*opens_answer=*/false), all, style_);
    has_end_token = answer.has_end_token;
    text.Append(answer.text);
    answer_ids = Tokenize(text, {}).ids;
    // If a token spans the start of the answer, the model would train on a prompt that generation
    // never gives it.
    if (std::ranges::mismatch(tokens.ids, answer_ids).in1 == tokens.ids.end()) {
      answer_ids.erase(answer_ids.begin(), answer_ids.begin() + std::ssize(tokens.ids));
    } else {
      answer_ids = Tokenize(answer.text, {}).ids;
    }
  } else {
    tokens.ids = EncodeWithoutTemplate(earlier);
    tokens.is_answer.resize(tokens.ids.size(), false);
    answer_ids = tokenizer_.EncodeIds(all.back().content, options_);
  }
  Require(!tokens.ids.empty(), "the prompt has no tokens");
  if (!has_end_token) {
    Require(end_id_.has_value(), "the tokenizer has no end token, such as <|endoftext|> or </s>");
    answer_ids.push_back(*end_id_);
  }
  tokens.ids.insert(tokens.ids.end(), answer_ids.begin(), answer_ids.end());
  tokens.is_answer.resize(tokens.ids.size(), all.back().weight > 0);
  return tokens;
}

}  // namespace paddle_lite
