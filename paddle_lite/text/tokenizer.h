#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/token.h"

namespace paddle_lite {

namespace subwords {
class Pipeline;
}

struct TokenizeOptions {
  // Truncates to this many tokens, special ones included. 0 means no limit. Of a pair, the longer
  // text is cut first.
  int32_t max_length = 0;
  // Lower-cases the text before the tokenizer's own normalizer.
  bool lower_case = false;
  // Whether text that spells a special token, such as "[SEP]", becomes that token.
  bool special_tokens = false;
  // Whether the post-processor puts its special tokens around the text.
  bool applies_template = true;
  // The parts of a single text in which special tokens count even without `special_tokens`. They
  // are in order, and do not touch each other.
  std::span<const subwords::ByteRange> control_ranges = {};
  bool is_pair = false;  // Whether even an empty second text makes a pair.
  // Whether a single text keeps its start whichever side the tokenizer cuts, and gives all that it
  // loses as `rest`.
  bool keeps_rest = false;
};

struct TokenizedText {
  std::vector<subwords::Token> tokens;
  bool was_truncated = false;
  // What was cut from the end of a single text: all of it with `keeps_rest`, or else one token.
  std::vector<int32_t> rest;
};

// A subword tokenizer, from a tokenizer.json of Hugging Face's tokenizers library. It never changes
// once built, so any number of threads may use it.
//
//   text -> added tokens cut out -> normalizers -> pre-tokenizers -> subword model -> template
class Tokenizer {
 public:
  // Throws, naming the step or option, if the file has one that is not supported. The file's
  // padding and truncation length are ignored.
  explicit Tokenizer(std::string json);
  ~Tokenizer();

  const std::string& json() const { return json_; }
  // One more than the highest id.
  int32_t id_count() const;
  // As the vocabulary spells it, such as "##ing". Empty if no token has the id.
  std::string_view TokenOf(int32_t id) const;
  std::optional<int32_t> IdOf(std::string_view token) const;
  bool IsSpecial(int32_t id) const;
  // How many special tokens the template adds to one text or to a pair.
  int32_t CountTemplateTokens(bool is_pair) const;
  // How many of those come after a single text.
  int32_t CountClosingTokens() const;
  // The special token that has one of the usual names for the end of a text, if there is one.
  std::optional<int32_t> FindEndId() const;

  // An empty `second` means a single text, unless the options say otherwise. `result` is
  // overwritten, and its memory is reused.
  void Encode(std::string_view first, std::string_view second, const TokenizeOptions& options,
              TokenizedText& result) const;
  std::vector<int32_t> EncodeIds(std::string_view text, const TokenizeOptions& options = {}) const;

  // Ids that no token has give no text. Bytes that are not UTF-8 become U+FFFD.
  std::string Decode(std::span<const int32_t> ids, bool skip_special = true) const;

  // Calls `body` with each word that Encode would hand to the subword model.
  void ForEachWord(std::string_view text, const TokenizeOptions& options,
                   const std::function<void(std::string_view)>& body) const;

 private:
  std::string json_;
  std::unique_ptr<const subwords::Pipeline> pipeline_;
};

// Decodes generated tokens one at a time. A token's text can depend on the token before it, and a
// character can be spread over several, so tokens cannot simply be decoded alone.
class TextStream {
 public:
  // The tokenizer must outlive this.
  TextStream(const Tokenizer& tokenizer, std::span<const int32_t> prompt);

  // Appends the text that `id` completes, which is always whole characters and may be none.
  void Append(int32_t id, std::string& text);
  // Appends the text of the tokens that are still waiting. A cut character becomes U+FFFD.
  void Flush(std::string& text);

 private:
  // `decoded` is the text of all of ids_.
  void Give(const std::string& decoded, std::string& text);

  const Tokenizer* tokenizer_;
  // The last tokens whose text was given out, and then those that are waiting.
  std::vector<int32_t> ids_;
  size_t given_count_;
  std::string given_text_;
};

}  // namespace paddle_lite
