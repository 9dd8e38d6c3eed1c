#include "paddle_lite/generation/sample_stream.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace paddle_lite {
namespace {

std::string_view TakeUnsent(std::string_view text, size_t& sent) {
  return text.substr(std::exchange(sent, text.size()));
}

}  // namespace

void SampleStream::SendCalls(const GenerateHost& host, int sample, const SampleDetails& details) {
  for (int index = std::max(calls_ - 1, 0); index < std::ssize(details.tool_calls); ++index) {
    const ToolCall& call = details.tool_calls[index];
    if (index == calls_) {
      host.on_part(sample, {AnswerPart::Kind::kCall, call.name, index, call.id});
      ++calls_;
      argument_bytes_ = 0;
    }
    const std::string_view piece = TakeUnsent(call.arguments, argument_bytes_);
    if (!piece.empty()) host.on_part(sample, {AnswerPart::Kind::kArguments, piece, index, call.id});
  }
}

bool SampleStream::Send(const GenerateHost& host, int sample, const std::string& text,
                        const SampleDetails& details, bool ends) {
  const auto send_text = [&](bool is_last) {
    const std::string_view piece = TakeUnsent(text, text_bytes_);
    return !host.on_text || (piece.empty() && !is_last) || host.on_text(sample, piece, is_last);
  };
  if (host.on_part) {
    const std::string_view reasoning = TakeUnsent(details.reasoning, reasoning_bytes_);
    if (!reasoning.empty()) host.on_part(sample, {AnswerPart::Kind::kReasoning, reasoning});
    if (!details.tool_calls.empty() && !send_text(false)) return false;
    SendCalls(host, sample, details);
  }
  return send_text(ends);
}

}  // namespace paddle_lite
