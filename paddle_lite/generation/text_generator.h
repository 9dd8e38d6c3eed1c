#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "paddle_lite/generation/request_queue.h"
#include "paddle_lite/model/model_state.h"

namespace paddle_lite {

// A model with a queue of requests. Each call on it draws new random numbers.
class TextGenerator {
 public:
  TextGenerator(const SharedModel& model, const GeneratorOptions& options)
      : model_(*model),
        context_(model, options.threads, options.seed),
        queue_(context_.network(), options, NoticeOf(model->options)) {}

  const ModelState& model() const { return model_; }
  RequestQueue& queue() { return queue_; }

  // Queues a request as a call of its own.
  int64_t Submit(const schema::GenerateRequest& options, GenerateHost host) {
    return queue_.Submit(options, std::move(host), calls_++);
  }
  // Runs a call that has the queue to itself, and leaves the queue empty if that fails.
  void RunCall(const std::function<void(int64_t call)>& body);
  Generation Generate(const schema::GenerateRequest& options, const GenerateHost& host);

 private:
  const ModelState& model_;
  ExecutionContext context_;
  RequestQueue queue_;
  int64_t calls_ = 0;
};

}  // namespace paddle_lite
