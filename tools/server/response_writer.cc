#include "tools/server/response_writer.h"

#include <ctime>
#include <utility>

#include "tools/server/openai_answer.h"
#include "tools/server/parameters.h"

namespace paddle_lite::server {

ResponseWriter::ResponseWriter(const ResponseStyle& style, const std::string& model,
                               const Generator& generator, std::shared_ptr<Reply> reply)
    : streams_(style.streams),
      generator_(generator),
      reply_(std::move(reply)),
      id_(DrawId("")),
      opening_(fmt::format(R"("id":"resp_{}","object":"response","created_at":{},"model":{},)"
                           R"("store":false,"error":null,{})",
                           id_, std::time(nullptr), Quote(model), style.echo)) {}

// A slow client leaves all events waiting. A token has one, its text comes again in four, and every
// few tokens may open a call, which has three more.
int64_t ResponseWriter::BytesOfToken() const { return streams_ ? 640 : 160; }

// A stream has the whole response three times.
int64_t ResponseWriter::OtherBytes() const {
  constexpr int64_t kEventsOfItems = 4096;
  return (streams_ ? 5 : 3) * std::ssize(opening_) + kEventsOfItems;
}

std::string ResponseWriter::PartOf(const Item& item) {
  return item.kind == Kind::kReasoning
             ? fmt::format(R"({{"type":"reasoning_text","text":{}}})", Quote(item.text))
             : fmt::format(R"({{"type":"output_text","text":{},"annotations":[],"logprobs":[]}})",
                           Quote(item.text));
}

std::string ResponseWriter::JsonOf(const Item& item, std::string_view status) {
  const std::string opening = fmt::format(R"({{"id":"{}","status":"{}")", item.id, status);
  if (item.kind == Kind::kCall) {
    return fmt::format(R"({},"type":"function_call",{},"arguments":{}}})", opening, item.call,
                       Quote(item.text));
  }
  return fmt::format(R"({},{},"content":[{}]}})", opening,
                     item.kind == Kind::kReasoning ? R"("type":"reasoning","summary":[])"
                                                   : R"("type":"message","role":"assistant")",
                     status == "in_progress" ? "" : PartOf(item));
}

std::string ResponseWriter::JsonOfResponse(std::string_view status, std::string_view usage) const {
  return fmt::format(
      R"({{{},"status":"{}","incomplete_details":{},"output":[{}],"usage":{}}})", opening_, status,
      status == "incomplete" ? R"({"reason":"max_output_tokens"})" : "null", output_, usage);
}

void ResponseWriter::SendEvent(std::string_view type, std::string_view members, bool is_last) {
  reply_->SendEvent({.data = fmt::format(R"({{"type":"response.{}","sequence_number":{},{}}})",
                                         type, sent_events_++, members),
                     .is_last = is_last,
                     .name = fmt::format("response.{}", type)});
}

void ResponseWriter::SendTextEvent(std::string_view stage, std::string_view name,
                                   std::string_view text) {
  const Item& item = items_.back();
  const char* type = "function_call_arguments";
  std::string_view more = item.call;
  if (item.kind != Kind::kCall) {
    const bool is_message = item.kind == Kind::kMessage;
    type = is_message ? "output_text" : "reasoning_text";
    more = is_message ? R"("content_index":0,"logprobs":[])" : R"("content_index":0)";
  } else if (stage == "delta") {
    more = "";
  }
  SendEvent(fmt::format("{}.{}", type, stage),
            fmt::format(R"("item_id":"{}","output_index":{},"{}":{}{}{})", item.id,
                        items_.size() - 1, name, Quote(text), more.empty() ? "" : ",", more));
}

void ResponseWriter::SendPartEvent(std::string_view stage) {
  const Item& item = items_.back();
  if (item.kind == Kind::kCall) return;
  SendEvent(fmt::format("content_part.{}", stage),
            fmt::format(R"("item_id":"{}","output_index":{},"content_index":0,"part":{})", item.id,
                        items_.size() - 1, PartOf(item)));
}

void ResponseWriter::SendItemEvent(std::string_view stage, std::string_view item) {
  SendEvent(fmt::format("output_item.{}", stage),
            fmt::format(R"("output_index":{},"item":{})", items_.size() - 1, item));
}

void ResponseWriter::Open(Kind kind, std::string call) {
  if (!items_.empty()) CloseLast("completed");
  const char* prefix = kind == Kind::kCall ? "fc" : (kind == Kind::kMessage ? "msg" : "rs");
  items_.push_back({kind, fmt::format("{}_{}{:x}", prefix, id_, items_.size()), std::move(call)});
  if (!streams_) return;
  SendItemEvent("added", JsonOf(items_.back(), "in_progress"));
  SendPartEvent("added");
}

void ResponseWriter::Append(Kind kind, std::string_view piece) {
  if (piece.empty()) return;
  if (items_.empty() || items_.back().kind != kind) Open(kind);
  items_.back().text += piece;
  if (streams_) SendTextEvent("delta", "delta", piece);
}

void ResponseWriter::CloseLast(std::string_view status) {
  const Item& item = items_.back();
  const std::string json = JsonOf(item, status);
  output_.append(output_.empty() ? "" : ",").append(json);
  if (!streams_) return;
  SendTextEvent("done", item.kind == Kind::kCall ? "arguments" : "text", item.text);
  SendPartEvent("done");
  SendItemEvent("done", json);
}

void ResponseWriter::Start() {
  for (const char* type : {"created", "in_progress"})
    SendEvent(type, R"("response":)" + JsonOfResponse("in_progress", "null"));
}

void ResponseWriter::AddText(std::string_view piece) { Append(Kind::kMessage, piece); }

void ResponseWriter::AddPart(const AnswerPart& part) {
  if (part.kind == AnswerPart::Kind::kCall) {
    Open(Kind::kCall,
         fmt::format(R"("call_id":{},"name":{})", Quote(part.call_id), Quote(part.text)));
  } else {
    Append(part.kind == AnswerPart::Kind::kReasoning ? Kind::kReasoning : Kind::kCall, part.text);
  }
}

void ResponseWriter::Finish(const std::vector<Generation>& results) {
  const SampleDetails& details = results[0].details[0];
  if (!streams_) {
    Append(Kind::kReasoning, details.reasoning);
    Append(Kind::kMessage, results[0].texts[0]);
    for (const ToolCall& call : details.tool_calls) {
      AddPart({.kind = AnswerPart::Kind::kCall, .text = call.name, .call_id = call.id});
      Append(Kind::kCall, call.arguments);
    }
  }
  if (items_.empty()) Open(Kind::kMessage);
  const char* status = WasCut(details) ? "incomplete" : "completed";
  CloseLast(status);
  const TokenUsage usage = CountUsage(generator_, results);
  std::string response = JsonOfResponse(
      status, fmt::format(R"({{"input_tokens":{},"output_tokens":{},"total_tokens":{},)"
                          R"("input_tokens_details":{{"cached_tokens":{},"cache_write_tokens":0}},)"
                          R"("output_tokens_details":{{"reasoning_tokens":{}}}}})",
                          usage.read, usage.written, usage.read + usage.written, usage.cached,
                          usage.reasoning));
  if (!streams_) return reply_->Send({std::move(response)});
  SendEvent(status, R"("response":)" + response, /*is_last=*/true);
}

}  // namespace paddle_lite::server
