#include "tools/server/completion_writer.h"

#include <algorithm>
#include <ctime>
#include <random>
#include <utility>

namespace paddle_lite::server {
namespace {

// OpenAI's API gives this for a token that is impossible, since JSON has no infinity.
constexpr float kLeastLogProbability = -9999;

Json CountUsage(const std::vector<Generation>& results) {
  int64_t read = 0;
  int64_t cached = 0;
  int64_t written = 0;
  for (const Generation& result : results) {
    read += result.details[0].prompt_tokens;
    cached += result.details[0].reused_tokens;
    written += result.tokens;
  }
  return {{"prompt_tokens", read},
          {"completion_tokens", written},
          {"total_tokens", read + written},
          {"prompt_tokens_details", {{"cached_tokens", cached}}}};
}

// The end token is no part of the text, so it has no entry among the log-probabilities.
size_t CountShownTokens(const SampleDetails& details) {
  return details.ids.size() - (details.finish_reason == FinishReason::kEndToken ? 1 : 0);
}

std::span<const RankedToken> TopTokensAt(const SampleDetails& details, size_t position) {
  if (details.top_tokens.empty()) return {};
  return details.top_tokens[position];
}

}  // namespace

CompletionWriter::CompletionWriter(const CompletionStyle& style, const std::string& model,
                                   const Generator& generator, std::shared_ptr<Reply> reply)
    : style_(style), generator_(generator), reply_(std::move(reply)) {
  std::random_device random;
  const char* chat_object = style.streams ? "chat.completion.chunk" : "chat.completion";
  shared_fields_ = {{"id", fmt::format("{}cmpl-{:08x}{:08x}{:08x}", style.is_chat ? "chat" : "",
                                       random(), random(), random())},
                    {"object", style.is_chat ? chat_object : "text_completion"},
                    {"created", std::time(nullptr)},
                    {"model", model}};
  if (style.streams_usage) shared_fields_["usage"] = nullptr;
}

Json CompletionWriter::Envelope(Json choices) const {
  Json envelope = shared_fields_;
  envelope["choices"] = std::move(choices);
  return envelope;
}

Json CompletionWriter::Choice(int index, std::string_view text) const {
  Json choice = {{"index", index}, {"logprobs", nullptr}, {"finish_reason", nullptr}};
  if (!style_.is_chat) {
    choice["text"] = text;
  } else if (style_.streams) {
    choice["delta"] = text.empty() ? Json::object() : Json{{"content", text}};
  } else {
    choice["message"] = {{"role", "assistant"}, {"content", text}, {"refusal", nullptr}};
  }
  return choice;
}

void CompletionWriter::SendChunk(Json choice) {
  reply_->SendEvent(ToText(Envelope(Json::array({std::move(choice)}))), /*is_last=*/false);
}

void CompletionWriter::Start(int choices) {
  for (int index = 0; style_.is_chat && index < choices; ++index) {
    Json choice = Choice(index, "");
    choice["delta"] = {{"role", "assistant"}, {"content", ""}};
    SendChunk(std::move(choice));
  }
}

void CompletionWriter::SendPiece(int choice, std::string_view piece) {
  if (!piece.empty()) SendChunk(Choice(choice, piece));
}

Json CompletionWriter::DescribeToken(int32_t id, float log_probability) const {
  const std::string text = generator_.TokenText(id);
  const bool is_part_of_character = text.find("\uFFFD") != std::string::npos;
  return {{"token", text},
          {"logprob", std::max(log_probability, kLeastLogProbability)},
          {"bytes",
           is_part_of_character ? Json() : Json(std::vector<uint8_t>(text.begin(), text.end()))}};
}

Json CompletionWriter::ChatLogProbabilities(const SampleDetails& details) const {
  Json content = Json::array();
  for (size_t i = 0; i < CountShownTokens(details); ++i) {
    Json token = DescribeToken(details.ids[i], details.log_probabilities[i]);
    Json& top = token["top_logprobs"] = Json::array();
    for (const auto& [id, log_probability] : TopTokensAt(details, i))
      top.push_back(DescribeToken(id, log_probability));
    content.push_back(std::move(token));
  }
  return {{"content", std::move(content)}, {"refusal", nullptr}};
}

Json CompletionWriter::TextLogProbabilities(const SampleDetails& details) const {
  Json columns;
  for (const char* name : {"tokens", "token_logprobs", "top_logprobs", "text_offset"})
    columns[name] = Json::array();
  int64_t characters = 0;
  for (size_t i = 0; i < CountShownTokens(details); ++i) {
    const std::string text = generator_.TokenText(details.ids[i]);
    const float log_probability = std::max(details.log_probabilities[i], kLeastLogProbability);
    Json top = {{text, log_probability}};
    for (const auto& [id, value] : TopTokensAt(details, i))
      top.emplace(generator_.TokenText(id), std::max(value, kLeastLogProbability));
    columns["tokens"].push_back(text);
    columns["token_logprobs"].push_back(log_probability);
    columns["top_logprobs"].push_back(std::move(top));
    columns["text_offset"].push_back(characters);
    // Each UTF-8 character has one byte that is no continuation byte.
    characters += std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  }
  return columns;
}

void CompletionWriter::Finish(const std::vector<Generation>& results) {
  Json choices = Json::array();
  for (const Generation& result : results) {
    for (size_t i = 0; i < result.texts.size(); ++i) {
      const SampleDetails& details = result.details[i];
      Json choice = Choice(static_cast<int>(choices.size()), style_.streams ? "" : result.texts[i]);
      const bool was_cut = details.finish_reason == FinishReason::kMaxLength ||
                           details.finish_reason == FinishReason::kFullContext;
      choice["finish_reason"] = was_cut ? "length" : "stop";
      if (!details.log_probabilities.empty()) {
        choice["logprobs"] =
            style_.is_chat ? ChatLogProbabilities(details) : TextLogProbabilities(details);
      }
      choices.push_back(std::move(choice));
    }
  }
  if (style_.streams) {
    for (Json& choice : choices) SendChunk(std::move(choice));
    choices.clear();
  }
  Json whole = Envelope(std::move(choices));
  whole["usage"] = CountUsage(results);
  if (!style_.streams) return reply_->Send({ToText(whole)});
  if (style_.streams_usage) reply_->SendEvent(ToText(whole), /*is_last=*/false);
  reply_->SendEvent("[DONE]", /*is_last=*/true);
}

}  // namespace paddle_lite::server
