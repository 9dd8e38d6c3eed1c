#include "tools/server/text_batcher.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/check.h"
#include "tools/server/parameters.h"

namespace paddle_lite::server {
namespace {

// Only memory should evict a kept prefix, but each new prompt is compared with all of them.
constexpr size_t kKeptSamples = 1024;

int64_t BytesOfText(const GenerateOptions& prompt) {
  int64_t bytes = std::ssize(prompt.prompt);
  for (const Message& message : prompt.messages)
    bytes += std::ssize(message.content) + std::ssize(message.reasoning);
  return bytes;
}

}  // namespace

TextBatcher::TextBatcher(const Model& model, const ServerOptions& options, uint64_t seed,
                         MemoryBudget& memory, Metrics& metrics)
    : limits_(options.limits),
      places_(options.model.sequences),
      memory_(memory),
      metrics_(metrics) {
  if (!model.can_generate()) return;
  generator_.emplace(model, GeneratorOptions{.threads = options.model.threads,
                                             .seed = seed,
                                             .batch_size = places_,
                                             .kept_samples = kKeptSamples});
  ++memory_.generators;
}

TextBatcher::~TextBatcher() {
  if (generator_) --memory_.generators;
  metrics_.cache_bytes -= reported_cache_bytes_;
}

Generator& TextBatcher::generator() {
  Require(generator_.has_value(), "the model is no language model, so it cannot generate text");
  return *generator_;
}

std::vector<int64_t> TextBatcher::CountTokens(const std::vector<GenerateOptions>& prompts) {
  const int64_t context = generator().context_length();
  std::vector<int64_t> lengths;
  int64_t bytes = 0;
  for (const GenerateOptions& prompt : prompts) {
    bytes += BytesOfText(prompt);
    CheckTextBytes(limits_, bytes);
    const int64_t length = lengths.emplace_back(generator().CountPromptTokens(prompt));
    if (context > 0 && length > context) {
      throw HttpError(
          kBadRequest,
          fmt::format("the prompt has {} tokens, but the model's context holds at most {}", length,
                      context),
          prompt.messages.empty() ? "prompt" : "messages", "context_length_exceeded");
    }
  }
  return lengths;
}

TextBatcher::Need TextBatcher::NeedOf(const TextRequest& request, const GenerateOptions& prompt,
                                      int64_t length, int64_t new_tokens) {
  constexpr int64_t kBytesOfChoice = 1024;
  constexpr int64_t kBytesOfId = 12;  // A running sample has two growing lists of them.
  if (generator().stops_at_context())
    new_tokens = std::min(new_tokens, generator().context_length() - length + 1);
  const int64_t text = BytesOfText(prompt);
  int64_t bytes = std::ssize(prompt.messages) * int64_t{sizeof(Message)};
  for (const std::string& stop : prompt.stop) bytes += std::ssize(stop);
  // The request has the prompt, and so has each of its running samples.
  bytes += (1 + std::min(prompt.count, places_)) *
           (text + std::ssize(prompt.cache_key) + kBytesOfId * length);
  const bool echoes = prompt.include_prompt && prompt.messages.empty();
  const int64_t echo = echoes ? 2 * text + std::ssize(ToText(prompt.prompt)) : 0;
  bytes += prompt.count * (kBytesOfChoice + echo + new_tokens * request.bytes_of_token);
  // The last token is drawn, but is never run.
  return {bytes, generator().CacheBytesFor(length + new_tokens - 1)};
}

// A cache of more than the usual headroom would make the request wait behind large ones, so only a
// long prompt gets that.
int TextBatcher::ChooseMaxLength(const TextRequest& request, const GenerateOptions& prompt,
                                 int64_t length) {
  const MemoryPool& pool = memory_.work;
  const int64_t most_cache = std::max(pool.usual_headroom(), 2 * generator().CacheBytesFor(length));
  const auto fits = [&](int64_t new_tokens) {
    const Need need = NeedOf(request, prompt, length, new_tokens);
    return need.cache_bytes <= most_cache &&
           need.bytes + std::max(need.cache_bytes, pool.usual_headroom()) <= pool.largest_claim();
  };
  int64_t most = (limits_.tokens / std::ssize(request.prompts) - length) / prompt.count;
  if (const int64_t context = generator().context_length(); context > 0)
    most = std::min(most, context - length);
  int64_t least = 1;
  while (least < most) {
    const int64_t middle = std::midpoint(most, least);  // This rounds towards `most`.
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return static_cast<int>(least);
}

bool TextBatcher::Add(TextRequest request) {
  const std::vector<int64_t> lengths = CountTokens(request.prompts);
  const int64_t read = std::reduce(lengths.begin(), lengths.end());
  int64_t written = 0;
  Need total;
  for (size_t i = 0; i < lengths.size(); ++i) {
    GenerateOptions& prompt = request.prompts[i];
    if (!prompt.max_length) prompt.max_length = ChooseMaxLength(request, prompt, lengths[i]);
    written += int64_t{prompt.count} * *prompt.max_length;
    const Need need = NeedOf(request, prompt, lengths[i], *prompt.max_length);
    // The samples can take turns, so there has to be room only for the largest cache.
    total = {total.bytes + need.bytes, std::max(total.cache_bytes, need.cache_bytes)};
  }
  if (read + written > limits_.tokens) {
    throw HttpError(
        kContentTooLarge,
        fmt::format("the request has {} tokens and asks for up to {} more, but may come "
                    "to at most {}; see --max_tokens",
                    read, written, limits_.tokens));
  }
  if (!request.reply->memory.Claim(memory_, total.bytes, total.cache_bytes)) return false;
  Start(std::move(request));
  metrics_.input_tokens += read;
  ++metrics_.generating_requests;
  return true;
}

void TextBatcher::Start(TextRequest request) {
  Job& job = jobs_.emplace_back(Job{std::move(request)});
  ++started_jobs_;
  try {
    job.results.resize(job.request.prompts.size());
    job.ids.reserve(job.results.size());
    for (GenerateOptions& prompt : std::exchange(job.request.prompts, {})) {
      prompt.client = started_jobs_;
      prompt.on_failure = [&job](const std::exception_ptr& failure) { job.failure = failure; };
      job.ids.push_back(generator().Submit(prompt));
    }
  } catch (...) {
    Cancel(job);
    jobs_.pop_back();
    throw;
  }
}

void TextBatcher::Cancel(const Job& job) {
  for (const int64_t id : job.ids) generator().Cancel(id);
}

void TextBatcher::Collect(FinishedRequest& finished) {
  metrics_.generated_tokens += finished.generation.tokens;
  for (Job& job : jobs_) {
    const auto id = std::ranges::find(job.ids, finished.request);
    if (id == job.ids.end()) continue;
    job.results[id - job.ids.begin()] = std::move(finished.generation);
    ++job.finished;
    return;
  }
}

bool TextBatcher::AnswerIfEnded(const Job& job) {
  if (!job.failure && job.finished < job.ids.size()) return false;
  try {
    if (job.failure) std::rethrow_exception(job.failure);
    job.request.finish(job.results);
  } catch (const std::exception&) {
    Cancel(job);
    // Add has checked the request, so this is no client's fault.
    job.request.reply->RefuseCaught(kInternalError);
  }
  return true;
}

void TextBatcher::Step() {
  if (!generator_) return;
  const int64_t before = std::ssize(jobs_);
  jobs_.remove_if([this](const Job& job) {
    const bool is_abandoned = job.request.reply->is_abandoned();
    if (is_abandoned) Cancel(job);
    return is_abandoned;
  });
  generator_->LimitCaches(memory_.CacheLimit());
  for (FinishedRequest& finished : generator_->Step()) Collect(finished);
  const int64_t cache_bytes = generator_->cache_bytes();
  metrics_.cache_bytes += cache_bytes - std::exchange(reported_cache_bytes_, cache_bytes);
  jobs_.remove_if([this](const Job& job) { return AnswerIfEnded(job); });
  metrics_.generating_requests -= before - std::ssize(jobs_);
}

}  // namespace paddle_lite::server
