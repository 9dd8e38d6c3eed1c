#include "paddle_lite/text/chat_tokenizer.h"

#include <algorithm>
#include <utility>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/messages.h"

namespace paddle_lite {
namespace {

// The text from the start of the last answer on.
ChatText LastAnswerOf(const ChatText& chat) {
  const uint32_t first = chat.answers.back().begin;
  ChatText answer{.text = chat.text.substr(first),
                  .answers = {{0, chat.answers.back().end - first}}};
  for (const auto& [begin, end] : chat.control_ranges) {
    if (end > first) answer.control_ranges.push_back({std::max(begin, first) - first, end - first});
  }
  return answer;
}

void AppendAnswer(std::span<const int32_t> ids, ChatTokens& tokens) {
  tokens.ids.insert(tokens.ids.end(), ids.begin(), ids.end());
  tokens.is_answer.resize(tokens.ids.size(), true);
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
    : tokenizer_(tokenizer), format_(format), options_(options), end_id_(end_id) {
  options_.max_length = 0;
  options_.applies_template = false;  // The format has its own start token, if it wants one.
}

std::vector<subwords::Token> ChatTokenizer::Tokenize(const ChatText& chat) const {
  TokenizeOptions options = options_;
  options.control_ranges = chat.control_ranges;
  TokenizedText result;
  tokenizer_.Encode(chat.text, {}, options, result);
  return std::move(result.tokens);
}

std::optional<subwords::Token> ChatTokenizer::FindEndOfAnswer() const {
  if (format_ == nullptr) return std::nullopt;
  const std::string& after = format_->assistant().after();
  for (const subwords::Token& token :
       Tokenize({after, {{0, static_cast<uint32_t>(after.size())}}})) {
    if (tokenizer_.IsSpecial(token.id)) return token;
  }
  return std::nullopt;
}

ChatTokens ChatTokenizer::Encode(const ChatText& chat, bool stops_after_answer) const {
  const size_t ending_bytes = FindEndOfAnswer().value_or(subwords::Token()).offsets.end;
  ChatTokens tokens;
  auto answer = chat.answers.begin();
  for (const subwords::Token& token : Tokenize(chat)) {
    // A token that swallows white space may reach past the answer, so its start decides.
    while (answer != chat.answers.end() && token.offsets.begin >= answer->end + ending_bytes)
      ++answer;
    if (answer == chat.answers.end() && stops_after_answer) break;
    tokens.ids.push_back(token.id);
    tokens.is_answer.push_back(answer != chat.answers.end() && token.offsets.end > answer->begin);
  }
  return tokens;
}

ChatTokens ChatTokenizer::EncodeWithoutFormat(std::span<const Message> messages) const {
  Require(messages.size() == 1 && ParseRole(messages[0].role) == Role::kUser,
          "the model has no chat template, so it takes a single prompt, without a system message "
          "or earlier turns; for conversations, give the published model a format with "
          "--chat_format=NAME|FILE, before any training");
  TokenizeOptions options = options_;
  options.applies_template = true;
  ChatTokens tokens{tokenizer_.EncodeIds(messages[0].content, options)};
  if (tokens.ids.empty() && end_id_) tokens.ids.push_back(*end_id_);
  tokens.is_answer.resize(tokens.ids.size(), false);
  return tokens;
}

ChatTokens ChatTokenizer::EncodePrompt(std::span<const Message> messages) const {
  Require(!messages.empty(), "expected a message for the assistant to answer");
  ChatTokens tokens = format_ == nullptr
                          ? EncodeWithoutFormat(messages)
                          : Encode(RenderChat(*format_, messages, /*opens_answer=*/true),
                                   /*stops_after_answer=*/false);
  Require(!tokens.ids.empty(), "the prompt has no tokens");
  return tokens;
}

void ChatTokenizer::DropEndTokens(std::string& answer) const {
  Require(IsValidUtf8(answer), "expected UTF-8 text");
  std::vector<std::string_view> spellings;
  if (const auto token = FindEndOfAnswer()) spellings.push_back(tokenizer_.TokenOf(token->id));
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

ChatTokens ChatTokenizer::EncodeAnswered(std::vector<Message> messages) const {
  for (Message& message : messages) {
    if (ParseRole(message.role) == Role::kAssistant) DropEndTokens(message.content);
  }
  ChatTokens tokens = EncodePrompt(std::span(messages).first(messages.size() - 1));
  if (format_ == nullptr) {
    AppendAnswer(tokenizer_.EncodeIds(messages.back().content, options_), tokens);
  } else {
    const ChatText chat = RenderChat(*format_, messages, /*opens_answer=*/false);
    const std::vector<int32_t> joint = Encode(chat, /*stops_after_answer=*/true).ids;
    // If a token spans the start of the answer, the model would train on a prompt that generation
    // never gives it.
    if (std::ranges::mismatch(tokens.ids, joint).in1 == tokens.ids.end()) {
      AppendAnswer(std::span(joint).subspan(tokens.ids.size()), tokens);
    } else {
      AppendAnswer(Encode(LastAnswerOf(chat), /*stops_after_answer=*/true).ids, tokens);
    }
  }
  if (FindEndOfAnswer()) return tokens;
  Require(end_id_.has_value(), "the tokenizer has no end token, such as <|endoftext|> or </s>");
  AppendAnswer({&*end_id_, 1}, tokens);
  return tokens;
}

}  // namespace paddle_lite
