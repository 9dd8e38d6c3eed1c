#include "paddle_lite/generation/text_codec.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/messages.h"
#include "paddle_lite/text/text_steps.h"

namespace paddle_lite {
namespace {

std::vector<int32_t> ParsePromptIds(const std::string& prompt, const IdRange& range) {
  std::vector<int32_t> ids;
  for (const std::string& word : SplitList(prompt, ' ')) {
    int64_t id = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
    Require(error == std::errc() && end == word.data() + word.size(),
            "prompt: the model was trained on ids, so expected numbers with spaces between them, "
            "got \"{:.60}\"",
            word);
    if (!range.Contains(id)) Fail("prompt: {}", range.DescribeOutside(id));
    ids.push_back(static_cast<int32_t>(id));
  }
  if (ids.empty()) ids.push_back(range.first);
  return ids;
}

}  // namespace

TextCodec::TextCodec(const Node& feed)
    : range_(*feed.type().ids),
      encoder_(*feed.encoder),
      prompts_(encoder_.traits().prompts),
      subwords_(encoder_.traits().subwords) {}

std::vector<int32_t> TextCodec::EncodePrompt(const schema::GenerateRequest& options,
                                             std::vector<std::string>& unseen) const {
  Require(IsValidUtf8(options.prompt()), "prompt: expected UTF-8 text");
  if (options.has_prompt_ids())
    return ForOption("prompt_ids", [&] { return ReadPromptIds(options); });
  if (IsChat(options)) return EncodeChat(options);
  Require(options.tools().empty() && options.template_args().empty(),
          "tools and template_args belong to a chat, so they need `chat` too");
  Require(options.system().empty(), "a system message belongs to a chat, so it needs `chat` too");
  if (prompts_ != nullptr) return prompts_->EncodePrompt(options.prompt(), unseen);
  return ParsePromptIds(options.prompt(), range_);
}

std::vector<int32_t> TextCodec::EncodeChat(const schema::GenerateRequest& options) const {
  Require(subwords_ != nullptr,
          "chat needs a model that reads `subwords`; give this one a plain prompt");
  Require(IsValidUtf8(options.system()), "system: expected UTF-8 text");
  std::vector<Message> messages;
  try {
    if (options.has_messages()) messages = ParseMessages(options.messages());
  } catch (const Error& error) {
    throw RequestError(RequestError::Kind::kInvalid, "messages", error.what());
  }
  if (messages.empty() || !options.prompt().empty()) messages.push_back({"user", options.prompt()});
  if (!options.system().empty() && ParseRole(messages[0].role) != Role::kSystem)
    messages.insert(messages.begin(), {"system", options.system()});
  return subwords_->EncodeChat({std::move(messages), options.tools(), options.template_args()});
}

std::vector<int32_t> TextCodec::ReadPromptIds(const schema::GenerateRequest& options) const {
  Require(options.prompt().empty() && !IsChat(options) && options.tools().empty(),
          "they are the whole prompt, so expected no text, chat or tools beside them");
  const Json list = ParseJson(options.prompt_ids());
  Require(list.is_array() && !list.empty(), "expected a list of ids, got {:.60}", DumpJson(list));
  std::vector<int32_t> ids;
  for (const Json& id : list) {
    Require(id.is_number_integer(), "expected integers, got a {}", id.type_name());
    if (!range_.Contains(id.get<int64_t>())) throw Error(range_.DescribeOutside(id.get<int64_t>()));
    ids.push_back(id.get<int32_t>());
  }
  return ids;
}

std::vector<int32_t> TextCodec::EncodeText(std::string_view text) const {
  if (subwords_ != nullptr)
    return subwords_->tokenizer().EncodeIds(text, {.applies_template = false});
  std::vector<std::string> unseen;
  return prompts_ != nullptr ? prompts_->EncodePrompt(text, unseen) : std::vector<int32_t>();
}

std::string TextCodec::DecodeText(std::span<const int32_t> ids) const {
  if (subwords_ != nullptr) return subwords_->tokenizer().Decode(ids);
  std::string text;
  for (const int32_t id : ids) AppendText(id, text);
  return text;
}

std::string TextCodec::TextOf(int32_t id) const {
  if (!range_.Contains(id)) throw Error(range_.DescribeOutside(id));
  if (subwords_ != nullptr) return subwords_->tokenizer().Decode({&id, 1}, /*skip_special=*/false);
  return prompts_ != nullptr ? encoder_.NameOf(id) : std::to_string(id);
}

std::string TextCodec::BytesOf(int32_t id) const {
  std::string alone = TextOf(id);
  if (subwords_ == nullptr || subwords_->tokenizer().IsSpecial(id)) return alone;
  const Tokenizer& tokenizer = subwords_->tokenizer();
  if (alone.find(subwords::kReplacementCharacter) != std::string::npos)
    return subwords::BytesOfToken(tokenizer.TokenOf(id));
  // Decoders treat the first token of a text apart, so the token is decoded after itself.
  const std::string twice = tokenizer.Decode(std::array{id, id});
  return twice.starts_with(alone) ? twice.substr(alone.size()) : alone;
}

void TextCodec::AppendText(int32_t id, std::string& text) const {
  if (prompts_ != nullptr) return prompts_->AppendText(id, text);
  text += (text.empty() ? "" : " ") + std::to_string(id);
}

}  // namespace paddle_lite
