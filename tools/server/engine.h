#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "tools/server/served_model.h"

namespace paddle_lite::server {

// The part of a request that needs the model. It answers, hands the request to a batcher, or
// throws. If its reply's claim for memory has to wait, it returns, and is later run again.
using Work = std::function<void(ServedModel&, const std::shared_ptr<Reply>&)>;

// The thread that runs one model. It never waits for a batch to fill: whatever arrives while one
// batch runs makes up the next.
class Engine {
 public:
  Engine(const ServerOptions& options, MemoryBudget& memory, Metrics& metrics);
  // Finishes all the work that was submitted.
  ~Engine();

  // A large request is one whose rows or prompts take long to encode. Small ones start before it.
  void Submit(Work work, std::shared_ptr<Reply> reply, bool is_large);

 private:
  using Clock = std::chrono::steady_clock;

  struct Submission {
    Work work;
    std::shared_ptr<Reply> reply;
    bool is_large;
  };

  void Run();
  bool is_idle() { return model_.rows().is_idle() && model_.texts().is_idle(); }
  bool TakeSubmissions();
  void StartSubmissions();
  // Returns false if its work has to wait for memory.
  bool Start(const Submission& submission);

  ServedModel model_;
  std::mutex mutex_;
  std::condition_variable has_news_;
  std::list<Submission> submitted_;
  bool is_stopping_ = false;
  // Only the engine's thread uses these three.
  std::list<Submission> unstarted_;
  bool has_large_ready_ = false;  // Whether one of them waits only for its turn.
  Clock::time_point next_large_turn_;
  std::thread thread_;
};

}  // namespace paddle_lite::server
