#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/generation/answer_reader.h"
#include "paddle_lite/generation/text_codec.h"

namespace paddle_lite {

// The text of one sample, which grows by a token at a time. Free text ends before the first stop
// string; a constrained one ignores them, since it would no longer fit.
class SampleText {
 public:
  // The codec, the options and the rules must outlive this.
  SampleText(const TextCodec& codec, const schema::GenerateRequest& options,
             const AnswerRules& rules, std::span<const int32_t> prompt, uint64_t random_key);

  AnswerReader& reader() { return reader_; }

  // Each of these adds to `settled` the text that can no longer turn out to be part of a stop
  // string or a mark, which is whole characters. Reasoning and tool calls go to `details`. They
  // return whether a stop string has come.
  bool Append(int32_t id, std::string& settled, SampleDetails& details);
  bool Finish(std::string& settled, SampleDetails& details);
  // What the token would add to the text.
  std::string BytesOfNext(int32_t id);

 private:
  // Passes the first `count` bytes that are not read yet to the reader.
  bool Read(size_t count, bool is_finished, std::string& settled, SampleDetails& details);
  bool Settle(bool is_finished, std::string& settled);

  const TextCodec& codec_;
  const AnswerRules& rules_;
  const google::protobuf::RepeatedPtrField<std::string>& stops_;
  bool follows_a_token_;  // A text's first token may lose its space.
  AnswerReader reader_;
  std::optional<TextStream> stream_;
  // All that the tokens spell. It may start with the prompt, which decides the space before the
  // first word.
  std::string written_;
  size_t read_ = 0;
  std::string content_;  // What the reader has found to be the text.
  size_t settled_ = 0;
};

}  // namespace paddle_lite
