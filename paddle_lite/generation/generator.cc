#include "paddle_lite/api/generator.h"

#include <charconv>
#include <cmath>

#include "paddle_lite/data/encoders/token_encoder.h"
#include "paddle_lite/data/subwords/subword_encoder.h"
#include "paddle_lite/data/subwords/text_stream.h"
#include "paddle_lite/generation/decoder.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/model_state.h"

namespace paddle_lite {
namespace {

constexpr int kSamplesAtOnce = 64;
constexpr int kMaxSamples = 10'000'000;

SamplingOptions ChooseSampling(const GenerateOptions& options, const SamplingOptions& configured) {
  const SamplingOptions chosen{options.temperature.value_or(configured.temperature),
                               options.top_k.value_or(configured.top_k),
                               options.top_p.value_or(configured.top_p)};
  Require(chosen.temperature >= 0 && std::isfinite(chosen.temperature),
          "temperature should be at least 0, got {}", chosen.temperature);
  Require(chosen.top_k >= 0, "top_k should be at least 0, got {}", chosen.top_k);
  Require(chosen.top_p > 0 && chosen.top_p <= 1, "top_p should be above 0 and at most 1, got {}",
          chosen.top_p);
  return chosen;
}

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

// Passes a batch's samples to on_text one after another, although they are generated in parallel.
class OrderedStreamer {
 public:
  OrderedStreamer(const GenerateOptions& options, int first, std::span<const std::string> texts)
      : options_(options), first_(first), texts_(texts) {}

  // Returns false if on_text asked to stop.
  bool Send(const std::vector<bool>& ended) {
    for (; options_.on_text && next_ < std::ssize(texts_); ++next_, sent_ = 0) {
      const std::string_view piece = std::string_view(texts_[next_]).substr(sent_);
      sent_ += piece.size();
      if ((ended[next_] || !piece.empty()) &&
          !options_.on_text(first_ + next_, piece, ended[next_]))
        return false;
      if (!ended[next_]) break;
    }
    return true;
  }

 private:
  const GenerateOptions& options_;
  int first_;
  std::span<const std::string> texts_;
  int next_ = 0;     // The first sample that has not been sent in full.
  size_t sent_ = 0;  // How many of its bytes have been sent.
};

}  // namespace

class Generator::Runner {
 public:
  Runner(const Model& model, const GeneratorOptions& options)
      : context_(model, options.threads, options.seed),
        notice_(NoticeOf(model.state().options)),
        decoder_(context_.network()),
        feed_(model.state().graph.node(decoder_.loop().feed)),
        tokens_(dynamic_cast<const TokenEncoder*>(feed_.encoder)),
        subwords_(dynamic_cast<const SubwordEncoder*>(feed_.encoder)) {}

  Generation Generate(const GenerateOptions& options) {
    Require(options.count > 0 && options.count <= kMaxSamples, "count should be 1 to {}, got {}",
            kMaxSamples, options.count);
    Require(options.max_length > 0, "max_length should be above 0, got {}", options.max_length);
    const SamplingOptions sampling = ChooseSampling(options, decoder_.configured_sampling());
    Generation result;
    const std::vector<int32_t> prompt = ReadPrompt(options.prompt, result.unseen);
    for (int first = 0; first < options.count; first += kSamplesAtOnce) {
      const int samples = std::min(kSamplesAtOnce, options.count - first);
      decoder_.Start(prompt, samples);
      if (subwords_ != nullptr)
        streams_.assign(samples, TextStream(subwords_->tokenizer(), prompt));
      result.texts.resize(first + samples, options.prompt);
      if (!GenerateBatch(options, sampling, first, result)) break;
    }
    return result;
  }

 private:
  std::vector<int32_t> ReadPrompt(const std::string& prompt,
                                  std::vector<std::string>& unseen) const {
    Require(IsValidUtf8(prompt), "prompt: expected UTF-8 text");
    if (subwords_ != nullptr) return subwords_->EncodePrompt(prompt);
    if (tokens_ == nullptr) return ParsePromptIds(prompt, *feed_.type().ids);
    std::vector<int32_t> ids = tokens_->EncodePrompt(prompt, unseen);
    std::string listed;
    for (const std::string& token : unseen)
      listed += (listed.empty() ? "" : ", ") + JsonString(token);
    if (!unseen.empty())
      notice_(
          "the prompt has tokens that training did not see, which the model reads as unknown: " +
          listed);
    return ids;
  }

  // Finished samples stay in the batch, and their tokens are ignored, so that its shape does not
  // change.
  bool GenerateBatch(const GenerateOptions& options, const SamplingOptions& sampling, int first,
                     Generation& result) {
    const std::span<std::string> texts = std::span(result.texts).subspan(first);
    std::vector<bool> ended(texts.size(), false);
    OrderedStreamer streamer(options, first, texts);
    for (int64_t length = 1, running = std::ssize(texts); streamer.Send(ended); ++length) {
      if (running == 0) return true;
      const std::span<const int32_t> ids = decoder_.Next(sampling);
      for (size_t i = 0; i < texts.size(); ++i) {
        if (ended[i]) continue;
        ++result.tokens;
        const bool is_end = ids[i] == decoder_.loop().end_id;
        if (!is_end) AppendText(i, ids[i], texts[i]);
        ended[i] = is_end || length == options.max_length;
        running -= ended[i] ? 1 : 0;
      }
    }
    return false;
  }

  void AppendText(size_t sample, int32_t id, std::string& text) {
    if (subwords_ != nullptr) return streams_[sample].Append(id, text);
    if (tokens_ != nullptr) return tokens_->AppendText(id, text);
    text += (text.empty() ? "" : " ") + std::to_string(id);
  }

  ExecutionContext context_;
  Notice notice_;
  Decoder decoder_;
  const Node& feed_;
  // At most one of these two is set, and neither for a model that was trained on ids.
  const TokenEncoder* tokens_;
  const SubwordEncoder* subwords_;
  std::vector<TextStream> streams_;  // With subwords, one for each sample of the batch.
};

Generator::Generator(const Model& model, const GeneratorOptions& options)
    : runner_("Generator", std::make_unique<Runner>(model, options)) {}
Generator::Generator(Generator&&) noexcept = default;
Generator& Generator::operator=(Generator&&) noexcept = default;
Generator::~Generator() = default;

Generation Generator::Generate(const GenerateOptions& options) {
  return runner_->Generate(options);
}

}  // namespace paddle_lite
