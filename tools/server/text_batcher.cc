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

// The size of all that the request's grammars are compiled from. A row may have its own tools and
// schema.
int64_t BytesOfConstraints(const Prompts& prompts) {
  int64_t bytes = 0;
  for (const char* option : {"json_schema", "regex", "choices", "tools"})
    bytes += prompts.shared.BytesOf(option);
  for (const std::string& value : prompts.values) {
    if (value.find(R"("tools":)") != std::string::npos ||
        value.find(R"("json_schema":)") != std::string::npos)
      bytes += std::ssize(value);
  }
  return bytes;
}

// An estimate for a grammar, and for the masks that it caches, of which each token may add one.
int64_t BytesOfGrammar(int64_t source_bytes, int64_t tokens) {
  constexpr int64_t kBytesOfSourceByte = 64;
  constexpr int64_t kBytesOfMask = 16 << 10;
  constexpr int64_t kBytesOfCache = 16 << 20;
  if (source_bytes == 0) return 0;
  return kBytesOfSourceByte * source_bytes + std::min(kBytesOfCache, tokens * kBytesOfMask);
}

}  // namespace

TextBatcher::TextBatcher(const Model& model, const ServerOptions& options, MemoryBudget& memory,
                         Metrics& metrics)
    : limits_(options.limits),
      places_(options.model.sequences),
      memory_(memory),
      metrics_(metrics) {
  if (!model.can_generate()) return;
  generator_.emplace(model, GeneratorOptions{.threads = options.model.threads,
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

std::vector<TextBatcher::Prompt> TextBatcher::CountTokens(const Prompts& prompts) {
  const int64_t context = generator().context_length();
  const ClientRequest& shared = prompts.shared;
  // The text that each of the prompts has besides its own.
  int64_t shared_bytes = 0;
  for (const char* option :
       {"prompt", "prompt_ids", "messages", "system", "tools", "template_args"})
    shared_bytes += shared.BytesOf(option);
  // Compiling a schema holds up all other requests too, and each prompt gets a copy of it.
  limits_.CheckTextBytes(shared.bytes() - shared.BytesOf("stop"));
  memory_.work.RequireRoomFor(std::ssize(prompts.values) * shared.bytes());
  std::vector<Prompt> counted;
  int64_t bytes = 0;
  for (const std::string& value : prompts.values) {
    const int64_t text_bytes = shared_bytes + std::ssize(value);
    limits_.CheckTextBytes(bytes += text_bytes);
    Prompt prompt{shared.Build(), text_bytes};
    prompt.request.Set(prompts.option, value);
    try {
      prompt.tokens = generator().CountPromptTokens(prompt.request);
    } catch (const Error& error) {
      // Each row is the first of a request of its own.
      constexpr std::string_view kFirstRow = "input 0";
      if (!std::string_view(error.what()).starts_with(kFirstRow)) throw;
      Fail("input {}{}", counted.size(), error.what() + kFirstRow.size());
    }
    if (context > 0 && prompt.tokens > context) {
      throw HttpError(
          kBadRequest,
          fmt::format("the prompt has {} tokens, but the model's context holds at most {}",
                      prompt.tokens, context),
          value == "null" ? "prompt" : prompts.parameter, "context_length_exceeded");
    }
    counted.push_back(std::move(prompt));
  }
  return counted;
}

TextBatcher::NeedOfTokens TextBatcher::NeedOf(const Prompts& prompts, const Prompt& prompt,
                                              const TextAnswer& answer, int64_t constraint_bytes) {
  constexpr int64_t kBytesOfChoice = 1024;
  constexpr int64_t kBytesOfId = 12;  // A running sample has two growing lists of them.
  const ClientRequest& shared = prompts.shared;
  const int64_t count = shared.ValueOf("count");
  // The request has the prompt, and so has each of its running samples.
  const int64_t copies = 1 + std::min<int64_t>(count, places_);
  const int64_t echo = shared.ValueOf("include_prompt") == true ? 3 * prompt.text_bytes : 0;
  const int64_t bytes =
      answer.other_bytes + shared.bytes() + count * (kBytesOfChoice + echo) +
      copies * (prompt.text_bytes + shared.BytesOf("cache_key") + kBytesOfId * prompt.tokens);
  const int64_t bytes_of_token = answer.bytes_of_token;
  const int64_t sharers = std::ssize(prompts.values);  // They have one grammar.
  return [=, this, length = prompt.tokens](int64_t new_tokens) {
    if (generator().stops_at_context())
      new_tokens = std::min(new_tokens, generator().context_length() - length + 1);
    const int64_t grammar = BytesOfGrammar(constraint_bytes, sharers * count * new_tokens);
    // The last token is drawn, but is never run.
    return Need{bytes + grammar / sharers + count * new_tokens * bytes_of_token,
                generator().CacheBytesFor(length + new_tokens - 1)};
  };
}

// A cache of more than the usual headroom would make the request wait behind large ones, so only a
// long prompt gets that.
int64_t TextBatcher::ChooseMaxLength(const Prompts& prompts, const Prompt& prompt,
                                     const NeedOfTokens& need_of) {
  const int64_t length = prompt.tokens;
  const MemoryPool& pool = memory_.work;
  const int64_t most_cache = std::max(pool.usual_headroom(), 2 * generator().CacheBytesFor(length));
  const auto fits = [&](int64_t new_tokens) {
    const Need need = need_of(new_tokens);
    return need.cache_bytes <= most_cache &&
           need.bytes + std::max(need.cache_bytes, pool.usual_headroom()) <= pool.largest_claim();
  };
  const int64_t count = prompts.shared.ValueOf("count");
  int64_t most = std::min<int64_t>((limits_.tokens / std::ssize(prompts.values) - length) / count,
                                   generator().default_max_length());
  // As in OpenAI's API, a conversation and its answer together fit the context.
  if (const int64_t context = generator().context_length();
      context > 0 && prompts.option == std::string_view("messages"))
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
  return least;
}

bool TextBatcher::Add(const Prompts& prompts, TextAnswer answer) {
  try {
    return ClaimAndStart(prompts, std::move(answer));
  } catch (const RequestError& error) {
    throw Renamed(error, error.option() == prompts.option
                             ? prompts.parameter
                             : prompts.shared.ParameterOf(error.option()));
  }
}

bool TextBatcher::ClaimAndStart(const Prompts& prompts, TextAnswer answer) {
  std::vector<Prompt> counted = CountTokens(prompts);
  const int count = prompts.shared.ValueOf("count");
  const Json given = prompts.shared.ValueOf("max_length");
  int64_t read = 0;
  int64_t written = 0;
  const int64_t constraint_bytes = BytesOfConstraints(prompts);
  Need total;
  for (Prompt& prompt : counted) {
    const NeedOfTokens need_of = NeedOf(prompts, prompt, answer, constraint_bytes);
    const int64_t max_length =
        given.is_null() ? ChooseMaxLength(prompts, prompt, need_of) : given.get<int64_t>();
    if (given.is_null()) prompt.request.Set("max_length", std::to_string(max_length));
    read += prompt.tokens;
    written += count * max_length;
    const Need need = need_of(max_length);
    // The samples can take turns, so there has to be room only for the largest cache.
    total = {total.bytes + need.bytes, std::max(total.cache_bytes, need.cache_bytes)};
  }
  RequireOrRefuse(read + written <= limits_.tokens, kContentTooLarge,
                  "the request has {} tokens and asks for up to {} more, but may come "
                  "to at most {}; see --max_tokens",
                  read, written, limits_.tokens);
  if (!answer.reply->memory.Claim(memory_, total.bytes, total.cache_bytes)) return false;
  Start(counted, count, std::move(answer));
  jobs_.back().is_constrained = constraint_bytes > 0;
  metrics_.input_tokens += read;
  ++metrics_.generating_requests;
  return true;
}

void TextBatcher::Start(const std::vector<Prompt>& prompts, int count, TextAnswer answer) {
  Job& job = jobs_.emplace_back(Job{std::move(answer)});
  try {
    job.results.resize(prompts.size());
    job.ids.reserve(prompts.size());
    GenerateHost host{
        .client = ++started_jobs_,
        .on_failure = [&job](const std::exception_ptr& failure) { job.failure = failure; }};
    for (const Prompt& prompt : prompts) {
      const int first = count * static_cast<int>(job.ids.size());
      if (job.answer.on_part) {
        host.on_part = [&job, first](int sample, const AnswerPart& part) {
          job.answer.on_part(first + sample, part);
        };
      }
      if (job.answer.on_piece) {
        host.on_text = [&job, first](int sample, std::string_view piece, bool /*ends*/) {
          job.answer.on_piece(first + sample, piece);
          return true;
        };
      }
      job.ids.push_back(generator().Submit(prompt.request, host));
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
    job.answer.finish(job.results);
  } catch (const std::exception&) {
    Cancel(job);
    // Add has checked the request, but only decoding shows whether the model can write what a
    // constraint demands. Any other failure is no client's fault.
    job.answer.reply->RefuseCaught(job.failure && job.is_constrained ? kBadRequest
                                                                     : kInternalError);
  }
  return true;
}

void TextBatcher::Step() {
  if (!generator_) return;
  const int64_t before = std::ssize(jobs_);
  jobs_.remove_if([this](const Job& job) {
    const bool is_abandoned = job.answer.reply->is_abandoned();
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
