#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/http.h"

namespace paddle_lite::server {

struct CompletionStyle {
  bool is_chat = false;
  bool streams = false;
  bool streams_usage = false;  // Whether a stream ends with an event that has the token counts.
  bool has_log_probabilities = false;
  int top_tokens = 0;
  bool may_call = false;
  bool has_function_call = false;  // The older form, which a request with `functions` expects.
};

// Sends generated texts as OpenAI's API does: as one object, or as a stream of chunks. It writes
// JSON as text, since a tree of it would take ten times the memory.
class CompletionWriter {
 public:
  CompletionWriter(const CompletionStyle& style, const std::string& model,
                   const Generator& generator, std::shared_ptr<Reply> reply);

  // An estimate of the memory that each generated token takes until the answer has been sent.
  int64_t BytesOfToken() const;

  // For a stream: Start comes once, and then the pieces of each choice.
  void Start(int choices);
  void SendPiece(int choice, std::string_view piece);
  void SendPart(int choice, const AnswerPart& part);
  // A stream gets its log-probabilities here, in each choice's last chunk.
  void Finish(const std::vector<Generation>& results);

 private:
  // A token as JSON values.
  struct Spelling {
    std::string token;
    std::string bytes;
  };

  int64_t BytesOfLogProbabilities() const;
  Spelling Spell(const std::string& bytes) const;
  const Spelling& SpellingOf(int32_t id);
  // The member of a choice that has a piece of its text, and the one that has all of its answer.
  std::string TextMember(std::string_view text) const;
  std::string WholeMember(std::string_view text, const SampleDetails& details) const;
  void SendChunk(int choice, std::string_view text_member);
  void AppendLastChoice(int index, std::string_view text, const SampleDetails& details,
                        std::string& json);
  void AppendChatLogProbabilities(const SampleDetails& details, size_t count, std::string& json);
  void AppendTextLogProbabilities(const SampleDetails& details, size_t count, std::string& json);

  CompletionStyle style_;
  const Generator& generator_;
  std::shared_ptr<Reply> reply_;
  std::string opening_;  // What each object or chunk has before its first choice.
  std::string closing_;  // What each chunk has after its choice.
  std::unordered_map<int32_t, Spelling> spellings_;
};

}  // namespace paddle_lite::server
