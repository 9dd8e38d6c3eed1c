#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/parameters.h"

namespace paddle_lite::server {

struct CompletionStyle {
  bool is_chat = false;
  bool streams = false;
  bool streams_usage = false;  // Whether a stream ends with an event that has the token counts.
};

// Sends generated texts as OpenAI's API does: as one object, or as a stream of chunks.
class CompletionWriter {
 public:
  CompletionWriter(const CompletionStyle& style, const std::string& model,
                   const Generator& generator, std::shared_ptr<Reply> reply);

  // For a stream: Start comes once, and then the pieces of each choice.
  void Start(int choices);
  void SendPiece(int choice, std::string_view piece);
  // A stream gets its log-probabilities here, in each choice's last chunk.
  void Finish(const std::vector<Generation>& results);

 private:
  Json Envelope(Json choices) const;
  Json Choice(int index, std::string_view text) const;
  Json DescribeToken(int32_t id, float log_probability) const;
  Json ChatLogProbabilities(const SampleDetails& details) const;
  Json TextLogProbabilities(const SampleDetails& details) const;
  void SendChunk(Json choice);

  CompletionStyle style_;
  const Generator& generator_;
  std::shared_ptr<Reply> reply_;
  Json shared_fields_;
};

}  // namespace paddle_lite::server
