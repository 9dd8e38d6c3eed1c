#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "tools/server/served_model.h"

namespace paddle_lite::server {

// The part of a request that needs the model. It answers, hands the request to a batcher, or
// throws.
using Work = std::function<void(ServedModel&, const std::shared_ptr<Reply>&)>;

// The thread that runs one model. It never waits for a batch to fill: whatever arrives while one
// batch runs makes up the next.
class Engine {
 public:
  Engine(const ServerOptions& options, Metrics& metrics);
  // Finishes all the work that was submitted.
  ~Engine();

  void Submit(Work work, std::shared_ptr<Reply> reply);

 private:
  struct Submission {
    Work work;
    std::shared_ptr<Reply> reply;
  };

  void Run();
  bool StartSubmissions();

  ServedModel model_;
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::deque<Submission> submitted_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace paddle_lite::server
