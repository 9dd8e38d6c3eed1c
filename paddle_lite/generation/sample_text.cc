#include "paddle_lite/generation/sample_text.h"

#include <algorithm>

#include "base/check.h"
#include "paddle_lite/generation/token_vocabulary.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

bool PromptStartsTheText(const TextCodec& codec, const schema::GenerateRequest& options,
                         std::span<const int32_t> prompt) {
  if (codec.subwords() == nullptr) return !TakesFirstToken(codec, options.prompt());
  const auto is_special = [&](int32_t id) { return codec.subwords()->tokenizer().IsSpecial(id); };
  return !IsChat(options) && !std::ranges::all_of(prompt, is_special);
}

}  // namespace

SampleText::SampleText(const TextCodec& codec, const schema::GenerateRequest& options,
                       const AnswerRules& rules, std::span<const int32_t> prompt,
                       uint64_t random_key)
    : codec_(codec),
      rules_(rules),
      stops_(options.stop()),
      follows_a_token_(PromptStartsTheText(codec, options, prompt)),
      reader_(rules, !follows_a_token_, random_key) {
  if (codec.subwords() != nullptr) {
    stream_.emplace(codec.subwords()->tokenizer(),
                    prompt.first(IsChat(options) ? 0 : prompt.size()));
  } else {
    written_ = options.prompt();
    read_ = written_.size();
  }
}

bool SampleText::Append(int32_t id, std::string& settled, SampleDetails& details) {
  const bool is_special = stream_ && codec_.subwords()->tokenizer().IsSpecial(id);
  follows_a_token_ = follows_a_token_ || !is_special;
  if (grammar::Matcher* matcher = reader_.matcher()) {
    // The text is the very bytes that the grammar took, whatever a decoder would make of them.
    const bool is_first = matcher->is_first_token();
    Require(matcher->Accept(id), "token {} does not fit the constraint", id);
    written_ += rules_.trie->BytesOf(id, is_first);
    return Read(SizeOfWholeCharacters(std::string_view(written_).substr(read_)), false, settled,
                details);
  }
  // A special token adds no text, so its spelling is compared here.
  if (is_special && reader_.CanEnd() &&
      std::count(stops_.begin(), stops_.end(), codec_.TextOf(id)) > 0) {
    Finish(settled, details);
    return true;
  }
  stream_ ? stream_->Append(id, written_) : codec_.AppendText(id, written_);
  if (is_special) {
    const std::string spelled =
        SpellSpecialToken(std::string(codec_.subwords()->tokenizer().TokenOf(id)));
    if (rules_.IsMark(spelled)) written_ += spelled;
  }
  return Read(written_.size() - read_, false, settled, details);
}

bool SampleText::Finish(std::string& settled, SampleDetails& details) {
  if (reader_.matcher() != nullptr) return Read(0, true, settled, details);
  if (stream_) stream_->Flush(written_);
  return Read(written_.size() - read_, true, settled, details);
}

std::string SampleText::BytesOfNext(int32_t id) {
  if (!stream_) {
    const size_t size = written_.size();
    codec_.AppendText(id, written_);
    std::string bytes = written_.substr(size);
    written_.resize(size);
    return bytes;
  }
  if (codec_.subwords()->tokenizer().IsSpecial(id)) return "";
  const std::string bytes = codec_.BytesOf(id);
  return follows_a_token_ || !IsValidUtf8(bytes) ? bytes : codec_.TextOf(id);
}

bool SampleText::Read(size_t count, bool is_finished, std::string& settled,
                      SampleDetails& details) {
  reader_.Read(std::string_view(written_).substr(read_, count), is_finished, content_, details);
  read_ += count;
  return Settle(is_finished, settled);
}

// A stop string starts with a whole character, so it can only match at the start of one.
bool SampleText::Settle(bool is_finished, std::string& settled) {
  const std::string_view open = std::string_view(content_).substr(settled_);
  size_t end = open.size();
  bool has_stopped = false;
  if (reader_.matcher() == nullptr) {
    for (const std::string& stop : stops_) end = std::min(end, open.find(stop));
    has_stopped = end < open.size();
    for (size_t at = 0; at < end && !has_stopped && !is_finished; ++at) {
      const auto could_become = [&](const std::string& stop) {
        return stop.starts_with(open.substr(at));
      };
      if (std::any_of(stops_.begin(), stops_.end(), could_become)) end = at;
    }
  }
  settled += open.substr(0, end);
  settled_ += end;
  return has_stopped;
}

}  // namespace paddle_lite
