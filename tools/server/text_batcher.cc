#include "tools/server/text_batcher.h"

#include <algorithm>
#include <utility>

#include "math/check.h"

namespace paddle_lite::server {

TextBatcher::TextBatcher(const Model& model, const ServerOptions& options, Metrics& metrics)
    : limits_(options.limits), metrics_(metrics) {
  if (!model.can_generate()) return;
  generator_.emplace(model, GeneratorOptions{.threads = options.model.threads,
                                             .batch_size = options.model.sequences});
}

Generator& TextBatcher::generator() {
  Require(generator_.has_value(), "the model is no language model, so it cannot generate text");
  return *generator_;
}

// Returns the number of the prompts' tokens.
int64_t TextBatcher::FitToLimits(std::vector<GenerateOptions>& prompts) {
  const int64_t context = generator().context_length();
  const int64_t share = limits_.tokens / std::ssize(prompts);
  int64_t read = 0;
  int64_t written = 0;
  int64_t bytes = 0;
  for (GenerateOptions& prompt : prompts) {
    bytes += std::ssize(prompt.prompt);
    for (const Message& message : prompt.messages) bytes += std::ssize(message.content);
    CheckTextBytes(limits_, bytes);
    const int64_t length = generator().CountPromptTokens(prompt);
    if (context > 0 && length > context) {
      throw HttpError(
          kContentTooLarge,
          fmt::format("the prompt has {} tokens, but the model's context holds at most {}", length,
                      context),
          prompt.messages.empty() ? "prompt" : "messages", "context_length_exceeded");
    }
    if (prompt.max_length == 0) {
      const int64_t room = context > 0 ? context - length : share;
      prompt.max_length = static_cast<int>(
          std::clamp<int64_t>(std::min(room, (share - length) / prompt.count), 1, INT32_MAX));
    }
    read += length;
    written += int64_t{prompt.count} * prompt.max_length;
  }
  if (read + written > limits_.tokens) {
    throw HttpError(
        kContentTooLarge,
        fmt::format("the request has {} tokens and asks for up to {} more, but may come "
                    "to at most {}; see --max_tokens",
                    read, written, limits_.tokens));
  }
  return read;
}

void TextBatcher::Add(TextRequest request) {
  const int64_t tokens = FitToLimits(request.prompts);
  Job job{std::move(request)};
  try {
    for (GenerateOptions& prompt : std::exchange(job.request.prompts, {}))
      job.ids.push_back(generator_->Submit(std::move(prompt)));
  } catch (...) {
    Cancel(job);
    throw;
  }
  job.results.resize(job.ids.size());
  jobs_.push_back(std::move(job));
  metrics_.input_tokens += tokens;
  ++metrics_.generating_requests;
}

void TextBatcher::Cancel(const Job& job) {
  for (const int64_t id : job.ids) generator_->Cancel(id);
}

void TextBatcher::Collect(FinishedRequest& finished) {
  metrics_.generated_tokens += finished.generation.tokens;
  for (Job& job : jobs_) {
    const auto id = std::ranges::find(job.ids, finished.request);
    if (id == job.ids.end()) continue;
    job.results[id - job.ids.begin()] = std::move(finished.generation);
    if (++job.finished == job.ids.size()) job.request.finish(job.results);
    return;
  }
}

void TextBatcher::Step() {
  if (jobs_.empty()) return;
  const int64_t before = std::ssize(jobs_);
  jobs_.remove_if([this](const Job& job) {
    const bool is_abandoned = job.request.reply->is_abandoned();
    if (is_abandoned) Cancel(job);
    return is_abandoned;
  });
  try {
    for (FinishedRequest& finished : generator_->Step()) Collect(finished);
    jobs_.remove_if([](const Job& job) { return job.finished == job.ids.size(); });
  } catch (const std::exception& error) {
    // Add has checked each request, so this is no client's fault.
    for (const Job& job : std::exchange(jobs_, {})) {
      Cancel(job);
      job.request.reply->Refuse({kInternalError, error.what()});
    }
  }
  metrics_.generating_requests -= before - std::ssize(jobs_);
}

}  // namespace paddle_lite::server
