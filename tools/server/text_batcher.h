#pragma once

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
  // A max_length of 0 lets a text go on until the context or the limit on tokens is full.
  std::vector<GenerateOptions> prompts;
  // Called when all have ended, with a result for each prompt. It sends the answer.
  std::function<void(const std::vector<Generation>&)> finish;
};

// Keeps a Generator's running batch in step with the requests that come and go.
class TextBatcher {
 public:
  TextBatcher(const Model& model, const ServerOptions& options, Metrics& metrics);

  // Throws if the model is no language model.
  Generator& generator();
  // Throws, and starts nothing, if a prompt is bad or too long.
  void Add(TextRequest request);
  void Step();

  bool is_idle() const { return jobs_.empty(); }

 private:
  struct Job {
    TextRequest request;
    std::vector<int64_t> ids = {};  // The generator's number for each prompt.
    std::vector<Generation> results = {};
    size_t finished = 0;
  };

  int64_t FitToLimits(std::vector<GenerateOptions>& prompts);
  void Collect(FinishedRequest& finished);
  void Cancel(const Job& job);

  const Limits& limits_;
  Metrics& metrics_;
  std::optional<Generator> generator_;
  std::list<Job> jobs_;
};

}  // namespace paddle_lite::server
