#include "paddle_lite/generation/text_codec.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/messages.h"
#include "paddle_lite/text/text_steps.h"
#include "paddle_lite/types/request.h"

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
  if (IsChat(options)) return EncodeChat(options);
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

SampleText::SampleText(const TextCodec& codec, const schema::GenerateRequest& options,
                       std::span<const int32_t> prompt)
    : codec_(codec), stops_(options.stop()) {
  if (codec.subwords() != nullptr) {
    stream_.emplace(codec.subwords()->tokenizer(),
                    prompt.first(IsChat(options) ? 0 : prompt.size()));
    const auto is_special = [&](int32_t id) { return codec.subwords()->tokenizer().IsSpecial(id); };
    follows_a_token_ = !IsChat(options) && !std::ranges::all_of(prompt, is_special);
  } else {
    text_ = options.prompt();
    settled_ = text_.size();
  }
}

bool SampleText::Append(int32_t id, std::string& settled) {
  // A special token adds no text, so its spelling is compared here.
  if (stream_ && !stops_.empty() && codec_.subwords()->tokenizer().IsSpecial(id) &&
      std::count(stops_.begin(), stops_.end(), codec_.TextOf(id)) > 0) {
    Finish(settled);
    return true;
  }
  stream_ ? stream_->Append(id, text_) : codec_.AppendText(id, text_);
  return Settle(false, settled);
}

bool SampleText::Finish(std::string& settled) {
  if (stream_) stream_->Flush(text_);
  return Settle(true, settled);
}

std::string SampleText::BytesOfNext(int32_t id) {
  if (!stream_) {
    const size_t size = text_.size();
    codec_.AppendText(id, text_);
    std::string bytes = text_.substr(size);
    text_.resize(size);
    return bytes;
  }
  if (codec_.subwords()->tokenizer().IsSpecial(id)) return "";
  const std::string bytes = codec_.BytesOf(id);
  return std::exchange(follows_a_token_, true) || !IsValidUtf8(bytes) ? bytes : codec_.TextOf(id);
}

// A stop string starts with a whole character, so it can only match at the start of one.
bool SampleText::Settle(bool is_finished, std::string& settled) {
  const std::string_view open = std::string_view(text_).substr(settled_);
  size_t end = open.size();
  for (const std::string& stop : stops_) end = std::min(end, open.find(stop));
  const bool has_stopped = end < open.size();
  for (size_t at = 0; at < end && !has_stopped && !is_finished; ++at) {
    const auto could_become = [&](const std::string& stop) {
      return stop.starts_with(open.substr(at));
    };
    if (std::any_of(stops_.begin(), stops_.end(), could_become)) end = at;
  }
  settled += open.substr(0, end);
  settled_ += end;
  return has_stopped;
}

}  // namespace paddle_lite
