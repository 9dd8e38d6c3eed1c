#include "tools/server/completion_writer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>
#include <iterator>
#include <utility>

#include "tools/server/openai_answer.h"
#include "tools/server/parameters.h"

namespace paddle_lite::server {
namespace {

// OpenAI's API gives -9999 for a token that is impossible, since JSON has no infinity.
float FiniteLogProbability(float value) { return value > -9999 ? value : -9999; }

std::string WriteUsage(const TokenUsage& usage) {
  return fmt::format(R"({{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{},)"
                     R"("prompt_tokens_details":{{"cached_tokens":{}}},)"
                     R"("completion_tokens_details":{{"reasoning_tokens":{}}}}})",
                     usage.read, usage.written, usage.read + usage.written, usage.cached,
                     usage.reasoning);
}

std::string WriteFunction(std::string_view name, std::string_view arguments) {
  return fmt::format(R"({{"name":{},"arguments":{}}})", Quote(name), Quote(arguments));
}

// The end token and the tokens of a stop string are no part of the text, so they have no entry
// among the log-probabilities.
size_t CountShownTokens(const SampleDetails& details, std::string_view text) {
  const FinishReason reason = details.finish_reason;
  // A constrained text that is complete may have ended without an end token.
  if (reason == FinishReason::kEndToken || reason == FinishReason::kToolCalls)
    return details.ids.size() - (details.token_bytes.back().empty() ? 1 : 0);
  // After reasoning, the length of the text does not tell where the stop string begins.
  if (reason != FinishReason::kStopString || !details.reasoning.empty()) return details.ids.size();
  size_t count = 0;
  for (size_t bytes = 0; count < details.ids.size() && bytes < text.size(); ++count)
    bytes += details.token_bytes[count].size();
  return count;
}

std::span<const RankedToken> TopTokensAt(const SampleDetails& details, size_t position) {
  if (details.top_tokens.empty()) return {};
  return details.top_tokens[position];
}

// Starts the next item of the list or the object that `json` ends in.
std::back_insert_iterator<std::string> NextItem(std::string& json) {
  if (json.back() != '[' && json.back() != '{') json += ',';
  return std::back_inserter(json);
}

}  // namespace

CompletionWriter::CompletionWriter(const CompletionStyle& style, const std::string& model,
                                   const Generator& generator, std::shared_ptr<Reply> reply)
    : style_(style),
      generator_(generator),
      reply_(std::move(reply)),
      closing_(style.streams_usage ? R"(],"usage":null})" : "]}") {
  const char* chat_object = style.streams ? "chat.completion.chunk" : "chat.completion";
  opening_ = fmt::format(R"({{"id":"{}","object":"{}","created":{},"model":{},"choices":[)",
                         DrawId(style.is_chat ? "chatcmpl-" : "cmpl-"),
                         style.is_chat ? chat_object : "text_completion", std::time(nullptr),
                         Quote(model));
}

// It is the size in the answer, for tokens of up to about ten bytes.
int64_t CompletionWriter::BytesOfLogProbabilities() const {
  return style_.has_log_probabilities ? (style_.top_tokens + 2) * (style_.is_chat ? 96 : 32) : 0;
}

int64_t CompletionWriter::BytesOfToken() const {
  constexpr int64_t kIdsAndText = 64;
  constexpr int64_t kEvent = 128;  // Besides its opening. A slow client leaves all of them waiting.
  // A call takes several tokens, and has an id, a name and an event of its own.
  const int64_t calls = style_.may_call ? 128 : 0;
  const int64_t recorded = style_.has_log_probabilities ? 128 + 16 * style_.top_tokens : 0;
  return kIdsAndText + calls + recorded + BytesOfLogProbabilities() +
         (style_.streams ? kEvent + std::ssize(opening_) : 0);
}

std::string CompletionWriter::TextMember(std::string_view text) const {
  if (!style_.is_chat) return R"("text":)" + Quote(text);
  return text.empty() ? R"("delta":{})" : fmt::format(R"("delta":{{"content":{}}})", Quote(text));
}

std::string CompletionWriter::WholeMember(std::string_view text,
                                          const SampleDetails& details) const {
  if (!style_.is_chat) return TextMember(text);
  const std::vector<ToolCall>& calls = details.tool_calls;
  std::string json = R"("message":{"role":"assistant","refusal":null,"content":)";
  json += text.empty() && !calls.empty() ? "null" : Quote(text);
  if (!details.reasoning.empty()) json += R"(,"reasoning_content":)" + Quote(details.reasoning);
  if (calls.empty()) return json += '}';
  if (style_.has_function_call)
    return json += R"(,"function_call":)" + WriteFunction(calls[0].name, calls[0].arguments) + '}';
  json += R"(,"tool_calls":[)";
  for (const auto& [id, name, arguments] : calls) {
    fmt::format_to(NextItem(json), R"({{"id":{},"type":"function","function":{}}})", Quote(id),
                   WriteFunction(name, arguments));
  }
  return json += "]}";
}

void CompletionWriter::SendChunk(int choice, std::string_view text_member) {
  reply_->SendEvent({fmt::format(R"({}{{"index":{},{},"logprobs":null,"finish_reason":null}}{})",
                                 opening_, choice, text_member, closing_)});
}

void CompletionWriter::Start(int choices) {
  for (int index = 0; style_.is_chat && index < choices; ++index)
    SendChunk(index, R"("delta":{"role":"assistant","content":""})");
}

void CompletionWriter::SendPiece(int choice, std::string_view piece) {
  if (!piece.empty()) SendChunk(choice, TextMember(piece));
}

void CompletionWriter::SendPart(int choice, const AnswerPart& part) {
  if (!style_.is_chat) return;
  if (part.kind == AnswerPart::Kind::kReasoning)
    return SendChunk(choice,
                     fmt::format(R"("delta":{{"reasoning_content":{}}})", Quote(part.text)));
  const bool begins = part.kind == AnswerPart::Kind::kCall;
  const std::string function = begins ? WriteFunction(part.text, "")
                                      : fmt::format(R"({{"arguments":{}}})", Quote(part.text));
  if (style_.has_function_call)
    return SendChunk(choice, fmt::format(R"("delta":{{"function_call":{}}})", function));
  const std::string head =
      begins ? fmt::format(R"("id":{},"type":"function",)", Quote(part.call_id)) : "";
  SendChunk(choice, fmt::format(R"("delta":{{"tool_calls":[{{"index":{},{}"function":{}}}]}})",
                                part.call, head, function));
}

CompletionWriter::Spelling CompletionWriter::Spell(const std::string& bytes) const {
  const std::vector<unsigned> numbers(
      reinterpret_cast<const uint8_t*>(bytes.data()),
      reinterpret_cast<const uint8_t*>(bytes.data()) + bytes.size());
  Spelling spelling{Quote(bytes), fmt::format("[{}]", fmt::join(numbers, ","))};
  // A completion has no field for the bytes, so OpenAI writes a part of a character like this.
  if (!style_.is_chat && ParseJson(spelling.token).get<std::string>() != bytes)
    spelling.token = fmt::format(R"("bytes:\\x{:02x}")", fmt::join(numbers, R"(\\x)"));
  return spelling;
}

const CompletionWriter::Spelling& CompletionWriter::SpellingOf(int32_t id) {
  const auto known = spellings_.find(id);
  if (known != spellings_.end()) return known->second;
  return spellings_.emplace(id, Spell(generator_.TokenBytes(id))).first->second;
}

void CompletionWriter::AppendChatLogProbabilities(const SampleDetails& details, size_t count,
                                                  std::string& json) {
  const auto open_token = [&json](const Spelling& spelling, float log_probability) {
    fmt::format_to(NextItem(json), R"({{"token":{},"logprob":{},"bytes":{})", spelling.token,
                   FiniteLogProbability(log_probability), spelling.bytes);
  };
  json += R"({"content":[)";
  for (size_t i = 0; i < count; ++i) {
    const Spelling drawn = Spell(details.token_bytes[i]);
    open_token(drawn, details.log_probabilities[i]);
    json += R"(,"top_logprobs":[)";
    for (const auto& [id, log_probability] : TopTokensAt(details, i)) {
      open_token(id == details.ids[i] ? drawn : SpellingOf(id), log_probability);
      json += '}';
    }
    json += "]}";
  }
  json += R"(],"refusal":null})";
}

void CompletionWriter::AppendTextLogProbabilities(const SampleDetails& details, size_t count,
                                                  std::string& json) {
  std::vector<std::string> tokens;
  std::vector<float> values;
  std::vector<int64_t> offsets;
  int64_t characters = 0;
  json += R"({"top_logprobs":[)";
  for (size_t i = 0; i < count; ++i) {
    const std::string& bytes = details.token_bytes[i];
    std::vector<std::string_view> keys = {tokens.emplace_back(Spell(bytes).token)};
    values.push_back(FiniteLogProbability(details.log_probabilities[i]));
    // Each UTF-8 character has one byte that is no continuation byte.
    const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
    const bool goes_on = characters > 0 && !bytes.empty() && !starts_character(bytes[0]);
    offsets.push_back(characters - (goes_on ? 1 : 0));
    characters += std::ranges::count_if(bytes, starts_character);
    fmt::format_to(NextItem(json), "{{{}:{}", tokens.back(), values.back());
    for (const auto& [id, value] : TopTokensAt(details, i)) {
      const std::string& key = SpellingOf(id).token;
      if (id == details.ids[i] || std::ranges::count(keys, key) > 0) continue;
      keys.emplace_back(key);
      fmt::format_to(NextItem(json), "{}:{}", key, FiniteLogProbability(value));
    }
    json += '}';
  }
  fmt::format_to(std::back_inserter(json),
                 R"(],"tokens":[{}],"token_logprobs":[{}],"text_offset":[{}]}})",
                 fmt::join(tokens, ","), fmt::join(values, ","), fmt::join(offsets, ","));
}

void CompletionWriter::AppendLastChoice(int index, std::string_view text,
                                        const SampleDetails& details, std::string& json) {
  const char* reason = WasCut(details) ? "length" : "stop";
  if (details.finish_reason == FinishReason::kToolCalls)
    reason = style_.has_function_call ? "function_call" : "tool_calls";
  fmt::format_to(NextItem(json), R"({{"index":{},{},"finish_reason":"{}","logprobs":)", index,
                 style_.streams ? TextMember("") : WholeMember(text, details), reason);
  if (!style_.has_log_probabilities) {
    json += "null";
  } else if (style_.is_chat) {
    AppendChatLogProbabilities(details, CountShownTokens(details, text), json);
  } else {
    AppendTextLogProbabilities(details, CountShownTokens(details, text), json);
  }
  json += '}';
}

void CompletionWriter::Finish(const std::vector<Generation>& results) {
  std::string whole = opening_;
  if (!style_.streams) {
    // A string that grows by doubling would take up to three times its size for a moment.
    constexpr size_t kRoomForFields = 256;
    size_t bytes = whole.size() + kRoomForFields;
    for (const Generation& result : results) {
      bytes += result.tokens * BytesOfLogProbabilities();
      for (size_t i = 0; i < result.texts.size(); ++i)
        bytes += WholeMember(result.texts[i], result.details[i]).size() + kRoomForFields;
    }
    whole.reserve(bytes);
  }
  int index = 0;
  for (const Generation& result : results) {
    for (size_t i = 0; i < result.texts.size(); ++i) {
      std::string chunk = opening_;
      AppendLastChoice(index++, result.texts[i], result.details[i], style_.streams ? chunk : whole);
      if (!style_.streams) continue;
      chunk += closing_;
      chunk.shrink_to_fit();
      reply_->SendEvent({std::move(chunk)});
    }
  }
  whole += fmt::format(R"(],"usage":{}}})", WriteUsage(CountUsage(generator_, results)));
  if (!style_.streams) return reply_->Send({std::move(whole)});
  if (style_.streams_usage) reply_->SendEvent({std::move(whole)});
  reply_->SendEvent({.data = "[DONE]", .is_last = true});
}

}  // namespace paddle_lite::server
