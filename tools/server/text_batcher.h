#pragma once

#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/http.h"
#include "tools/server/metrics.h"
#include "tools/server/options.h"

namespace paddle_lite::server {

// A request for generated text.
struct TextRequest {
  std::shared_ptr<Reply> reply;
  // Without a max_length, a text goes on until the context, the limit on tokens or memory is full.
  std::vector<GenerateOptions> prompts;
  int64_t bytes_of_token = 0;  // What each new token takes until the answer has been sent.
  // Called when all have ended, with a result for each prompt. It sends the answer.
  std::function<void(const std::vector<Generation>&)> finish;
};

// Keeps a Generator's running batch in step with the requests that come and go.
class TextBatcher {
 public:
  TextBatcher(const Model& model, const ServerOptions& options, uint64_t seed, MemoryBudget& memory,
              Metrics& metrics);
  ~TextBatcher();

  // Throws if the model is no language model.
  Generator& generator();
  // Throws, and starts nothing, if a prompt is bad or too long. Returns false, and starts nothing,
  // if the request has to wait for memory.
  bool Add(TextRequest request);
  // Also makes the KV caches give way to the memory that requests have claimed.
  void Step();

  bool is_idle() const { return jobs_.empty(); }

 private:
  struct Job {
    TextRequest request;
    std::vector<int64_t> ids = {};  // The generator's number for each prompt.
    std::vector<Generation> results = {};
    size_t finished = 0;
    std::exception_ptr failure = {};
  };

  // The memory for all the samples of one prompt, and for the KV cache of one of them.
  struct Need {
    int64_t bytes = 0;
    int64_t cache_bytes = 0;
  };

  std::vector<int64_t> CountTokens(const std::vector<GenerateOptions>& prompts);
  Need NeedOf(const TextRequest& request, const GenerateOptions& prompt, int64_t length,
              int64_t new_tokens);
  int ChooseMaxLength(const TextRequest& request, const GenerateOptions& prompt, int64_t length);
  void Start(TextRequest request);
  void Collect(FinishedRequest& finished);
  bool AnswerIfEnded(const Job& job);
  void Cancel(const Job& job);

  const Limits& limits_;
  int places_;
  MemoryBudget& memory_;
  Metrics& metrics_;
  std::optional<Generator> generator_;
  std::list<Job> jobs_;
  int64_t started_jobs_ = 0;
  int64_t reported_cache_bytes_ = 0;  // This generator's part of the metric.
};

}  // namespace paddle_lite::server
