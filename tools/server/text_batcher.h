#pragma once

#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/client_request.h"
#include "tools/server/http.h"
#include "tools/server/metrics.h"
#include "tools/server/server.h"

namespace paddle_lite::server {

// A request of the command `generate`, for each of several values of one option.
struct Prompts {
  ClientRequest shared;
  const char* option;               // "prompt", "prompt_ids", "messages" or "input".
  const char* parameter;            // What the client calls it.
  std::vector<std::string> values;  // Each is JSON. Null leaves the option out.
};

// Where the generated texts go.
struct TextAnswer {
  std::shared_ptr<Reply> reply;
  int64_t bytes_of_token = 0;  // What each new token takes until the answer has been sent.
  // Called when all have ended, with a result for each prompt. It sends the answer.
  std::function<void(const std::vector<Generation>&)> finish;
  // If it is set, it gets the pieces of the samples, which are numbered through all the prompts.
  std::function<void(int sample, std::string_view piece)> on_piece = {};
  std::function<void(int sample, const AnswerPart& part)> on_part = {};
  int64_t other_bytes = 0;  // What the answer takes besides its tokens.
};

// Keeps a Generator's running batch in step with the requests that come and go.
class TextBatcher {
 public:
  TextBatcher(const Model& model, const ServerOptions& options, MemoryBudget& memory,
              Metrics& metrics);
  ~TextBatcher();

  // Throws if the model is no language model.
  Generator& generator();
  // Throws, and starts nothing, if a prompt is bad or too long. Returns false, and starts nothing,
  // if the request has to wait for memory. Without a max_length, a text also ends once the limit on
  // tokens or its share of the memory is reached.
  bool Add(const Prompts& prompts, TextAnswer answer);
  // Also makes the KV caches give way to the memory that requests have claimed.
  void Step();

  bool is_idle() const { return jobs_.empty(); }

 private:
  struct Job {
    TextAnswer answer;
    std::vector<int64_t> ids = {};  // The generator's number for each prompt.
    std::vector<Generation> results = {};
    size_t finished = 0;
    std::exception_ptr failure = {};
    bool is_constrained = false;
  };

  struct Prompt {
    Request request;
    int64_t text_bytes;
    int64_t tokens = 0;
  };

  // The memory for all the samples of one prompt, and for the KV cache of one of them.
  struct Need {
    int64_t bytes = 0;
    int64_t cache_bytes = 0;
  };
  using NeedOfTokens = std::function<Need(int64_t new_tokens)>;

  bool ClaimAndStart(const Prompts& prompts, TextAnswer answer);
  std::vector<Prompt> CountTokens(const Prompts& prompts);
  NeedOfTokens NeedOf(const Prompts& prompts, const Prompt& prompt, const TextAnswer& answer,
                      int64_t constraint_bytes);
  int64_t ChooseMaxLength(const Prompts& prompts, const Prompt& prompt,
                          const NeedOfTokens& need_of);
  void Start(const std::vector<Prompt>& prompts, int count, TextAnswer answer);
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
